# make demo: profiles a small program, prints the report and writes the page.
# SUDO=sudo captures as root.

$O/demo/primes: contrib/demo/primes.c
	$(call say,CC,$<)
	$Qmkdir -p $(@D)
	$Q$(CC) -O2 -g -o $@ $<

demo: SHELL := bash
demo: .SHELLFLAGS := -o pipefail -c
demo: export PATH := $(abspath $O/bin):$(PATH)
demo: all $O/demo/primes
	$(if $(SUDO),$(SUDO) $O/bin/)pcapture -- $O/demo/primes | pbuildid --lines -o $O/demo/primes.pp
	presult report $O/demo/primes.pp --limit 10
	presult report $O/demo/primes.pp -o $O/demo/flame.svg
	presult report $O/demo/primes.pp -q --embed-source -o $O/demo/report.html
	@echo 'Open $O/demo/report.html in a browser. To run the tools: export PATH=$(abspath $O/bin):$$PATH'

.PHONY: demo
