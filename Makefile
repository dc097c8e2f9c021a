# perfpipe. Targets: all check lint format bench fuzz install uninstall dist deb clean,
# and for other machines check-vm, check-arm64 and check-distro.
#
# Settings may stand on the command line, in the environment, or in config.mk.
#   O=DIR        build there, not in build/
#   SANITIZE=1   with ASan and UBSan, in build/sanitize/
#   SANITIZE=thread   with TSan, in build/tsan/
#   WERROR=1     warnings are errors
#   V=1          show the commands
-include config.mk

# Since make 4.4, each $(shell) would expand it on its way into the environment.
unexport FETCH_REMOTE

VERSION := $(shell sed -n 's/^\#define PERFPIPE_VERSION "\(.*\)"/\1/p' lib/base/version.h)

TSAN := $(filter thread,$(SANITIZE))
O ?= build$(if $(TSAN),/tsan,$(if $(SANITIZE),/sanitize))
PKG_CONFIG ?= pkg-config
CFLAGS ?= $(if $(TSAN),-O0 -g1,$(if $(SANITIZE),-Og -g1,-O2 -g))

# Every tool is offered every library, and keeps only those that it calls.
PACKAGES := expat libbpf libdebuginfod libdeflate libdw libelf liblzma libtraceevent libutf8proc libzstd ncursesw yajl zlib
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null)
# Distributions have libipt for x86 only. LIBIPT= does without it there too.
LIBIPT := $(filter /%,$(shell $(CC) $(CFLAGS) $(LDFLAGS) -print-file-name=libipt.so))
LEFT_OUT := $(if $(LIBIPT),lib/pt/absent.c,\
	$(filter-out %/absent.c,$(wildcard lib/pt/*.c)) tests/pt/%)
LIBS := $(PACKAGE_LIBS) -lZydis -liberty $(if $(LIBIPT),-lipt) -lm

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(if $(findstring clang,$(CC)),-Wno-enum-float-conversion)
SANITIZERS := -fsanitize=$(if $(TSAN),thread,address,undefined) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer $(if $(TSAN),-Wno-unknown-warning-option -Wno-tsan)

ALL_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ilib -Icmd -Iinclude -Itests \
	$(PACKAGE_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -pthread -fPIC -fvisibility=hidden $(WARNINGS) $(if $(WERROR),-Werror) \
	$(if $(SANITIZE),$(SANITIZERS)) $(CFLAGS)
ALL_LDFLAGS = -Wl,--as-needed -Wl,--build-id $(LDFLAGS)

ifndef V
Q := @
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@printf '  %-7s %s\n' '$1' '$2')
endif

sources = $(filter-out $(LEFT_OUT),$(wildcard $1))
objects = $(patsubst %.c,$O/%.o,$(sort $1))
link = $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(ARCHIVE) $(LIBS) $(LDLIBS)

TOOLS := $(patsubst cmd/%/main.c,%,$(wildcard cmd/*/main.c))
PROGRAMS := $(TOOLS:%=$O/bin/%)
ARCHIVE := $O/internal.a
ARCHIVE_SOURCES := $(call sources,lib/*/*.c lib/*/*/*.c cmd/common/*.c)

all: $(PROGRAMS)

$O/%.o: %.c | $O/.libraries
	$(call say,CC,$<)
	$Qmkdir -p $(@D)
	$Q$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$O/.libraries:
	$Q$(PKG_CONFIG) --print-errors --exists $(PACKAGES) || \
		{ echo 'A library is missing; contrib/bootstrap build installs them.' >&2; exit 1; }
	$Qmkdir -p $(@D) && touch $@

# The folders are prerequisites too, so that a removed file leaves the archive.
$(ARCHIVE): $(call objects,$(ARCHIVE_SOURCES)) $(sort $(dir $(ARCHIVE_SOURCES)))
	$(call say,AR,$@)
	$Qrm -f $@ && $(AR) rcsPT $@ $(filter %.o,$^)

# With GCC's shared runtimes, each start takes a quarter longer, and UBSan ignores log_path.
ifeq ($(SANITIZE)$(findstring clang,$(CC)),1)
$(PROGRAMS): private ALL_LDFLAGS += \
	$(if $(filter /%,$(shell $(CC) -print-file-name=libasan.a)),-static-libasan -static-libubsan)
endif

.SECONDEXPANSION:
$(PROGRAMS): $O/bin/%: $$(call objects,$$(wildcard cmd/$$*/*.c)) $(ARCHIVE)
	$(call say,LINK,$@)
	$Qmkdir -p $(@D)
	$Q$(link)

clean:
	rm -rf $O

# A folder that needs rules of its own has them in its build.mk.
include $(wildcard lib/*/build.mk tests/*.mk contrib/*/build.mk)

# Link-time optimization loses the symbols that EMBED_FILE() defines in assembly.
$(EMBEDDERS): private ALL_CFLAGS += -fno-lto

-include $(shell find $O/lib $O/cmd $O/tests -name '*.d' 2>/dev/null)

.PHONY: all clean
.DELETE_ON_ERROR:
.SUFFIXES:
