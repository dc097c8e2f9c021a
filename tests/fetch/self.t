#!/usr/bin/env bash
# An upgrade to this very source.
. tests/harness/test.sh
. tests/fetch/remote.sh

# Writes a compiler that takes from our own build each object that would come out the same.
# clang gets the rest, and the links.
thrifty_compiler() {
	cat >"$1" <<-'EOF'
		#!/bin/sh
		for last; do :; done
		case $* in
		*-DFETCH_ORIGIN* | *-DEVENTS_SETTING*) ;;
		*.c) grep -Eq 'version\.h|tests/' "$BUILD/${last%c}d" || exec cp "$BUILD/${last%c}o" "build/${last%c}o" ;;
		esac
		exec clang "$@"
	EOF
	chmod +x "$1"
}

# It also shows that the tools need no source tree afterwards.
test_this_source_upgrades_itself() {
	need make clang
	need_perf_events
	new_remote up
	cp -r "$ROOT"/{Makefile,LICENSE,cmd,contrib,include,lib,man,tests} up
	commit up v1.0.0
	git -C up checkout -q -b devel
	sed -i 's/\(PERFPIPE_VERSION "\)[^"]*/\199.0.0/' up/lib/base/version.h
	commit up

	thrifty_compiler compiler
	CC=$PWD/compiler CFLAGS=-O0 pfetch upgrade --remote up --prefix 'my prefix' devel
	PATH="$PWD/my prefix/bin:$PATH"
	for tool in "$BUILD"/bin/*; do
		expect_grep 99.0.0 <("${tool##*/}" --version)
	done
	expect_eq "$(pevents task-clock | pdecode --fields config | tail -n 1)" 0x1
	expect_grep clang <(readelf -p .comment 'my prefix/bin/pcapture')
	build_primes primes
	pcapture -- ./primes | pbuildid | presult report -f folded >stacks
	expect_grep 'main;count_by_trial;is_prime [0-9]+$' stacks
	[[ -f 'my prefix/share/man/man1/pfetch.1' ]]

	# It remembers where it came from.
	expect_status 2 pfetch upgrade --prefix 'my prefix' next
	expect_grep "$PWD/up has no branch or tag 'next'" err
	pfetch upgrade --prefix 'my prefix' distro
	expect_eq "$(find 'my prefix'/{bin,share} ! -type d)" ''
}

test_the_default_remote_is_that_of_the_checkout() {
	need make
	new_remote clone
	cp -r "$ROOT"/{Makefile,lib} clone
	cd clone
	recorded() { make -s O=build "$@" build/lib/fetch/origin && cat build/lib/fetch/origin; }
	expect_eq "$(recorded)" "$PWD"
	git remote add origin https://token@localhost/a@b
	expect_eq "$(recorded)" https://localhost/a@b
	# shellcheck disable=SC2016
	expect_eq "$(recorded FETCH_REMOTE='ssh://me:secret@localhost/$(shell touch hit)')" \
		'ssh://me@localhost/$(shell touch hit)'
	[[ ! -e hit ]]
	rm -rf .git
	expect_eq "$(recorded)" ''
}

run_tests
