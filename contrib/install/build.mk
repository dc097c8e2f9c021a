# make install, make uninstall, make dist

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions

# Both targets run the one list in contrib/install/files, so they cannot drift apart.
install_env = DESTDIR='$(DESTDIR)' BUILD='$O' VERSION='$(VERSION)' TOOLS='$(TOOLS)' \
	SONAME='$(SONAME)' $(foreach dir,BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR BASHDIR ZSHDIR,$(dir)='$($(dir))')

install: all
	$Q$(install_env) contrib/install/files install

uninstall:
	$Q$(install_env) contrib/install/files uninstall

# What is committed, not what is in the work tree.
dist:
	$(call say,DIST,$O/perfpipe-$(VERSION).tar.gz)
	$Qmkdir -p $O
	$Qgit archive --prefix=perfpipe-$(VERSION)/ -o $O/perfpipe-$(VERSION).tar.gz HEAD

.PHONY: install uninstall dist
