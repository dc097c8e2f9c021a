# Checks on machines other than this one. They download much, and CI runs neither.
#
# make check-arm64    cross-builds, and runs tests/arm64 on an emulated kernel that has a PMU.
#                     On Debian 12, `contrib/bootstrap arm64` installs what it needs.
# make check-distro [SUITE=trixie] [MIRROR=URL]
#                     runs the README's two commands in a fresh Debian. It needs root.

ARM64_ROOT ?= $(abspath $O/arm64-root)
ARM64_CC ?= clang
arm64_cc = $(ARM64_CC) --target=aarch64-linux-gnu --sysroot=$(ARM64_ROOT)

$(ARM64_ROOT)/boot/vmlinuz: contrib/packages
	$(call say,UNPACK,$(ARM64_ROOT))
	$Qcontrib/machines/arm64-root $(ARM64_ROOT)

check-arm64: test-programs $(ARM64_ROOT)/boot/vmlinuz
	$QPKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
		PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(MAKE) O=$O/arm64 CC='$(arm64_cc)' LDFLAGS=-fuse-ld=lld LIBIPT= \
		all $(UNIT_TESTS:$O/%=$O/arm64/%)
	$QARM64_ROOT=$(ARM64_ROOT) ARM64_CC='$(arm64_cc)' tests/run --build $O tests/arm64/guest.vm

SUITE ?= trixie
DISTRO_ROOT ?= $O/$(SUITE)

check-distro:
	$Qcontrib/machines/in-debian $(SUITE) $(DISTRO_ROOT) \
		'contrib/bootstrap demo && contrib/bootstrap check'

.PHONY: check-arm64 check-distro
