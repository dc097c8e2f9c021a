# Benchmarks for any project that has a Makefile. Name them, and include this file:
#
#	BENCHMARKS = parse startup
#	parse.cmd = ./app parse big.json
#	startup.cmd = ./app --version
#	BENCH_DEPS = app
#	include /usr/local/share/perfpipe/bench.mk
#
#	make bench          run them and report
#	make bench-flame    run them and draw $(BENCH_DIR)/flame.svg
#	make bench-store    run them and keep the results in $(BENCH_STORE), under HEAD
#	make bench-gate     run them and fail if they are worse than the stored $(BENCH_BASELINE)
#
# Give every benchmark a NAME.base too, such as `parse.base = old/app parse big.json`,
# and bench-gate compares the two commands in pairs instead, which a busy machine
# cannot fool, for as long as it takes to know.
#
# A command with the shell's syntax in it, such as a redirection, is run by sh.

BENCH_DIR ?= bench.out
BENCH_STORE ?= bench.git
BENCH_BASELINE ?= main
BENCH_CAPTURE_FLAGS ?= $(if $(bench_is_paired),,-r 20) --warmup 1
BENCH_GATE_FLAGS ?=

bench_goal := $(.DEFAULT_GOAL)
bench_quote = '$(subst ','\'',$1)'
bench_results = $(call bench_quote,$(BENCH_DIR)/results.pp)
bench_is_paired = $(strip $(foreach name,$(BENCHMARKS),$($(name).base)))

# Left to the recipe's shell, `>/dev/null` would swallow the stream, and a base is not expanded.
bench_syntax := | & ; < > $$ ` * ? ~
bench_needs_shell = $(strip $(findstring =,$(firstword $($1.cmd)) $(firstword $($1.base))) \
	$(foreach c,$(bench_syntax),$(findstring $c,$($1.cmd) $($1.base))))
bench_command = $(if $(call bench_needs_shell,$1),sh -c $(call bench_quote,$($1.$2)),$($1.$2))

define bench_capture
pcapture $(BENCH_CAPTURE_FLAGS) -n $(call bench_quote,$1) \
	$(if $($1.base),--base $(call bench_quote,$(call bench_command,$1,base))) \
	-- $(if $($1.cmd),$(call bench_command,$1,cmd),$(error $1.cmd is not set)) | \
	pbuildid >>$(bench_results).new

endef

# A workload that fails must fail its pipeline. Other rules keep their own shell.
bench-run: private SHELL := bash
bench-run: private .SHELLFLAGS := -o pipefail -c

# One recipe, so that make -j never runs two benchmarks at once.
bench-run: $(BENCH_DEPS)
	$(if $(BENCHMARKS),,$(error BENCHMARKS is not set))
	$(if $(bench_is_paired),$(foreach name,$(BENCHMARKS),$(if $($(name).base),,\
		$(error $(name).base is not set, though that of another benchmark is))))
	@mkdir -p $(call bench_quote,$(BENCH_DIR)) && : >$(bench_results).new
	$(foreach name,$(BENCHMARKS),$(call bench_capture,$(name)))
	@mv $(bench_results).new $(bench_results)

bench: bench-run
	presult report $(bench_results)

bench-flame: bench-run
	presult report --by name -o $(call bench_quote,$(BENCH_DIR)/flame.svg) $(bench_results)

bench-store: bench-run
	presult store $(bench_results) $(call bench_quote,$(BENCH_STORE))

bench-gate: bench-run
	presult regression $(BENCH_GATE_FLAGS) \
		$(if $(bench_is_paired),,$(call bench_quote,$(BENCH_STORE)::$(BENCH_BASELINE))) \
		$(bench_results)

.PHONY: bench bench-run bench-flame bench-store bench-gate
.DEFAULT_GOAL := $(bench_goal)
