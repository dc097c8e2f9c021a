# make deb: build/perfpipe_VERSION_ARCH.deb
deb: all
	$(call say,DEB,$O/perfpipe_$(VERSION)_*.deb)
	$Qrm -rf $O/deb
	$Q$(MAKE) --no-print-directory install DESTDIR=$O/deb/debian/perfpipe PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) \
		ZSHDIR=/usr/share/zsh/vendor-completions
	$Qcontrib/deb/package $O $(VERSION)

.PHONY: deb
