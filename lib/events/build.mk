# make EVENTS=DIR links the vendor tables in DIR into pevents and pcapture. The build
# directory remembers it, so that a later `make install` keeps them; EVENTS= drops them.
EVENTS_SETTING := $O/lib/events/setting
EVENTS_BUNDLE := $O/lib/events/bundle
EVENTS_USER := $O/lib/events/tables/vendor.o
EVENTS_EMBED := $O/contrib/embed-events

EVENTS ?= $(file <$(EVENTS_SETTING))
EVENTS_DIR := $(if $(EVENTS),$(or $(realpath $(EVENTS)),$(EVENTS)))

$(EVENTS_SETTING): always
	$Qmkdir -p $(@D)
	$Qecho '$(EVENTS_DIR)' | cmp -s - $@ || echo '$(EVENTS_DIR)' >$@

EMBEDDERS += $(EVENTS_USER)
$(EVENTS_USER): $(EVENTS_SETTING)

# It cannot use the archive, which is to hold what it makes.
$(EVENTS_EMBED): $(call objects,contrib/embed-events.c cmd/common/tool.c lib/events/cpuid.c \
		$(wildcard lib/base/*.c lib/stream/*.c) \
		$(patsubst %,lib/events/tables/%.c,bundle entry index mapfile tree))
	$(call say,LINK,$@)
	$Q$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

ifneq ($(EVENTS_DIR),)
$(EVENTS_USER): $(EVENTS_BUNDLE)
$(EVENTS_USER): private ALL_CPPFLAGS += -DEVENT_BUNDLE='"$(EVENTS_BUNDLE)"'

$(EVENTS_BUNDLE): $(EVENTS_EMBED) $(EVENTS_SETTING) \
		$(shell find '$(EVENTS_DIR)' ! -path '* *' \( -name '*.json' -o -name '*.csv' \))
	$(call say,TABLES,$(EVENTS_DIR))
	$Q$(EVENTS_EMBED) '$(EVENTS_DIR)' $@
endif

-include $(EVENTS_EMBED).d
.PHONY: always
