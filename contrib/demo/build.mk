# make demo: profiles a small program, prints the report and draws the flame graph.
# SUDO=sudo captures as root.

$O/demo/primes: contrib/demo/primes.c
	$(call say,CC,$<)
	$Qmkdir -p $(@D)
	$Q$(CC) -O2 -g -o $@ $<

demo: SHELL := bash
demo: .SHELLFLAGS := -o pipefail -c
demo: export PATH := $(abspath $O/bin):$(PATH)
demo: all $O/demo/primes
	$(if $(SUDO),$(SUDO) $O/bin/)pcapture -- $O/demo/primes | pbuildid -o $O/demo/primes.pp
	presult report $O/demo/primes.pp --limit 10
	presult report $O/demo/primes.pp -o $O/demo/flame.svg
	@echo 'Open $O/demo/flame.svg in a browser. To run the tools: export PATH=$(abspath $O/bin):$$PATH'

.PHONY: demo
