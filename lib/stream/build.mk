# libperfpipe: the public API, and as much of base and stream as it calls.
SONAME := libperfpipe.so.1
LIBRARY := $O/$(SONAME)

all: $(LIBRARY)

$(LIBRARY): $(call objects,$(wildcard lib/stream/public-*.c)) $(ARCHIVE)
	$(call say,LINK,$@)
	$Q$(link) -shared -Wl,-soname,$(SONAME)
