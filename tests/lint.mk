# make lint [T='lib/stream man/pdecode.1']; make format [T=...]

LINTED = $(shell find $(wildcard $(or $T,cmd include lib tests man contrib .ci)) -type f | LC_ALL=C sort)
C_FILES = $(filter %.c %.h %.cc,$(LINTED))
SOURCES = $(filter-out tests/% %.bpf.c,$(filter %.c,$(LINTED)))
MANUALS = $(filter man/%,$(LINTED))
starting = $(shell awk 'FNR == 1 && /$1/ { print FILENAME } { nextfile }' $(LINTED))
SCRIPTS = $(call starting,^(.!.*[\/ ](ba)?sh|. shellcheck shell=))
PYTHON = $(sort $(filter %.py,$(LINTED)) $(call starting,^.!.*python))
JAVASCRIPT = $(filter %.js,$(LINTED))

lint: lint-format lint-types lint-scripts lint-man lint-layers lint-tidy

format:
	$Q$(if $(C_FILES),clang-format -i $(C_FILES))

lint-format:
	$Q$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

lint-types: $$(patsubst %,$O/lint/%.types,$$(SOURCES))
lint-tidy: $$(patsubst %,$O/lint/%.tidy,$$(filter %.c,$$(LINTED)))

$O/lint/%.types: %
	$Qmkdir -p $(@D)
	$Q$(CC) $(ALL_CPPFLAGS) $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MF $@.d -MT $@ $<
	$Qtouch $@

# clang-tidy reports clang's own warnings too, which spares a pass.
# The macros that error.h gives its analyzer shadow each other.
TIDY_FLAGS = $(ALL_CPPFLAGS) $(if $(filter $<,$(SOURCES)),$(WARNINGS) -Wno-shadow) $(if $(filter %.bpf.c,$<),-target bpf \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch))

$O/lint/%.tidy: % .clang-tidy
	$(call say,TIDY,$<)
	$Qmkdir -p $(@D)
	$Qclang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000
	$Qtouch $@

lint-scripts:
	$Q$(if $(SCRIPTS),shellcheck -x $(SCRIPTS))
	$Q$(if $(PYTHON),flake8 --max-line-length 100 $(PYTHON))
	$Q$(if $(filter-out tests/%,$(PYTHON)),mypy --strict --cache-dir $O/lint/mypy \
		--scripts-are-modules $(filter-out tests/%,$(PYTHON)))
	$Q$(if $(JAVASCRIPT),NODE_PATH=/usr/share/nodejs eslint -f unix $(JAVASCRIPT))
	$Q$(if $(filter lib/%,$(JAVASCRIPT)),tsc --noEmit --allowJs --checkJs --strict --target es2020 \
		--typeRoots none $(shell find lib -name '*.js'))

# Which other manuals are installed says nothing about ours.
lint-man:
	$Q$(if $(MANUALS),! stdbuf -oL mandoc -Tlint $(MANUALS) 2>&1 | grep -Ev 'manual not found|outdated mandoc.db')

lint-layers:
	$Qtests/harness/layers

-include $(shell find $O/lint -name '*.d' 2>/dev/null)

.PHONY: lint format lint-format lint-types lint-tidy lint-scripts lint-man lint-layers
