#!/usr/bin/env bash
# make install, uninstall, dist and deb, and the example filters.
. tests/harness/test.sh

project_make() { make -s -C "$ROOT" O="${BUILD#"$ROOT"/}" "$@"; }

setup() {
	[[ ! $SANITIZED ]] || skip 'what is shipped is not sanitized'
	project_make install PREFIX="$PWD/a prefix"
	cc -O2 -g -o primes "$ROOT/contrib/demo/primes.c"
	records >named <<-'EOF'
		sample  comm=app  frames=main;walk;walk;walk;a\x3bb  dsos=app;app;app;app;app
	EOF
}

# main_job DIR: with no tools but those in DIR.
main_job() {
	need_perf_events
	(PATH=$1 && pcapture -- "$FIXTURE/primes" | pbuildid | presult report -f folded) >stacks
	expect_grep 'main;count_by_trial;is_prime [0-9]+$' stacks
}

test_the_installed_tools_do_the_main_job() {
	main_job "$FIXTURE/a prefix/bin"
}

test_uninstall_removes_all_that_install_put() {
	project_make install DESTDIR="$PWD/stage" PREFIX=/usr
	for file in bin/pcapture share/man/man5/pstream.5 include/perfpipe/stream.h \
		lib/libperfpipe.so lib/pkgconfig/perfpipe.pc share/perfpipe/bench.mk \
		share/bash-completion/completions/presult share/zsh/site-functions/_perfpipe; do
		[[ -e stage/usr/$file ]] || fail "no $file"
	done
	refute_grep stage stage/usr/lib/pkgconfig/perfpipe.pc
	touch stage/usr/bin/other
	project_make uninstall DESTDIR="$PWD/stage" PREFIX=/usr
	expect_eq "$(find stage ! -type d)" stage/usr/bin/other
}

test_the_library_exports_its_header_and_no_more() {
	need nm
	nm -D --defined-only "$BUILD/libperfpipe.so.1" | awk '{ print $3 }' | sort >exported
	grep -o 'pp_[a-z0-9_]*(' "$ROOT/include/perfpipe/stream.h" | tr -d '(' | sort -u | diff - exported
}

test_an_eighth_filter_in_c() {
	prefix="$FIXTURE/a prefix"
	PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs perfpipe |
		xargs cc -std=c99 -Wall -Werror -o pdepth "$prefix/share/perfpipe/examples/pdepth.c"
	pdecode -b "$FIXTURE/named" | ./pdepth >deep
	expect_eq "$(pdecode --fields x.depth deep)" 5
	expect_grep x.depth=5 deep # a file gets text, whatever came in
	expect_status 2 ./pdepth <<<run
	expect_grep 'cut short' err
}

test_an_eighth_filter_in_awk() {
	"$ROOT/contrib/examples/pcollapse.awk" "$FIXTURE/named" >out
	expect_eq "$(pdecode --fields frames,dsos out)" $'main;walk;a\\x3bb\tapp;app;app'
}

test_the_package_does_the_main_job_and_depends_on_what_it_links() {
	need dpkg-deb dpkg-shlibdeps readelf
	project_make deb
	package=$(find "$BUILD" -maxdepth 1 -name 'perfpipe_*.deb' | sort -V | tail -n 1)
	dpkg-deb -x "$package" root
	dpkg-deb -f "$package" Depends >depends
	readelf -d root/usr/bin/* | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u | while read -r lib; do
		expect_grep "(^| )$(dpkg -S "*/$lib" | grep -v 'lib32\|i386\|x32' | cut -d: -f1 | head -n 1)( |,)" depends
	done
	main_job "$PWD/root/usr/bin"
}

need_checkout() { git -C "$ROOT" rev-parse -q --verify HEAD >/dev/null 2>&1 || skip 'not a git checkout'; }

test_dist_holds_the_committed_tree() {
	need_checkout
	project_make dist
	tar -tzf "$BUILD"/perfpipe-*.tar.gz | grep -v '/$' | cut -d/ -f2- | sort >packed
	git -C "$ROOT" ls-tree -r --name-only HEAD | sort | diff - packed
}

run_tests
