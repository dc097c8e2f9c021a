# make bench [T='capture symbols']
bench: test-programs
	$QBUILD=$(abspath $O) contrib/bench/run $T

.PHONY: bench
