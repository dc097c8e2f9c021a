# make check [T='tests/stream tests/base/strmap-test.c']
#
# tests/AREA/NAME.t         shell tests (see harness/test.sh)
# tests/AREA/NAME-test.c    unit tests (see harness/unit.h)
# tests/AREA/NAME-tool.c    a program that shell tests call, linked with lib/
# tests/AREA/support/*.c    linked into that area's unit tests and tools
# tests/fuzz/NAME.c         a libFuzzer target; its seeds in tests/fuzz/NAME/ are replayed here

UNIT_TESTS := $(patsubst %.c,$O/%,$(call sources,tests/*/*-test.c))
TEST_TOOLS := $(patsubst %.c,$O/%,$(call sources,tests/*/*-tool.c))
FUZZ_TARGETS := $(patsubst %.c,$O/%,$(call sources,tests/fuzz/*.c))

ifneq ($(TSAN),)
UNIT_TESTS := $(filter $(patsubst %.c,$O/%,$(file <tests/threaded)),$(UNIT_TESTS))
FUZZ_TARGETS :=
endif

support = $(call objects,$(wildcard $(dir $1)support/*.c))

$(UNIT_TESTS): $O/tests/harness/unit.o
$(FUZZ_TARGETS): $(if $(FUZZER),,$O/tests/harness/replay.o)
$(FUZZ_TARGETS): ALL_LDFLAGS += $(if $(FUZZER),-fsanitize=fuzzer)

$(UNIT_TESTS) $(TEST_TOOLS) $(FUZZ_TARGETS): $O/%: $O/%.o $$(call support,$$*) $(ARCHIVE)
	$(call say,LINK,$@)
	$Q$(link)

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(FUZZ_TARGETS)

check: test-programs
	$Qtests/run --build $O $T

check-vm: test-programs
	$Qtests/run --build $O tests/vm/*.vm

# make fuzz [T='stream cfi'] [FUZZ_SECONDS=300]
FUZZ_SECONDS ?= 300
FUZZ_NAMES = $(or $T,$(notdir $(FUZZ_TARGETS)))

fuzz:
	$Q$(MAKE) O=$O/fuzz CC=clang SANITIZE=1 FUZZER=1 WERROR= \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZ_NAMES:%=$O/fuzz/tests/fuzz/%)
	$Qtests/harness/fuzz $O/fuzz $(FUZZ_SECONDS) $(FUZZ_NAMES)

.PHONY: test-programs check check-vm fuzz
