#!/usr/bin/env bash
# contrib/bootstrap on other systems, whose package managers are stand-ins that install nothing.
. tests/harness/test.sh

# program NAME BODY
program() {
	mkdir -p bin
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# bootstrap_on OS-RELEASE-LINE...: leaves in `calls` what it would have run.
bootstrap_on() {
	printf '%s\n' "$@" >os-release
	program make "echo make >>'$PWD/calls'"
	program sudo '"$@"'
	OS_RELEASE=$PWD/os-release PATH=$PWD/bin:$PATH "$ROOT/contrib/bootstrap" "${PURPOSE:-build}"
}

test_fedora_and_its_kin() {
	program rpm 'case "$*" in *expat*|*libipt*) exit 1 ;; esac'
	program dnf "case \$* in *repoquery*libipt*) ;; *repoquery*) echo it ;; *) echo \$* >>'$PWD/calls' ;; esac"
	expect_status 0 bootstrap_on ID=rocky 'ID_LIKE="rhel fedora"'
	expect_eq "$(xargs <calls)" '-qy install --setopt=install_weak_deps=False expat-devel make'
	expect_grep 'no package libipt-devel here' err
}

test_arch() {
	program pacman "case \$* in '-T libelf') exit 127 ;; '-S '*) echo \$* >>'$PWD/calls' ;; esac"
	bootstrap_on ID=arch
	expect_eq "$(xargs <calls)" '-S --needed --noconfirm libelf make'
}

test_ubuntu_comes_before_its_ancestor() {
	program dpkg-query 'case "$*" in *linux-*) ;; *) echo installed ;; esac'
	program apt-cache 'echo "  Candidate: 1"'
	program apt-get "echo \$* >>'$PWD/calls'"
	PURPOSE=bench bootstrap_on ID_LIKE=debian ID=ubuntu
	expect_grep 'install --no-install-recommends linux-tools-generic$' calls
}

test_elsewhere_it_lists_what_is_missing() {
	program cc '! grep -q zstd.h'
	expect_status 2 bootstrap_on ID=alpine
	expect_eq "$(sed 1d err)" '  zstd.h (in Debian: libzstd-dev)'
}

test_every_library_has_its_other_names() {
	local package
	while read -r package; do
		expect_grep "^$package(	+[^	]+){4}\$" "$ROOT/contrib/package-names"
	done < <(grep ^build "$ROOT/contrib/packages" | cut -f 2 | tr ' ' '\n')
}

test_every_row_of_names_is_whole() {
	expect_eq "$(awk '/^[^#]/ && NF != 4 && NF != 5' "$ROOT/contrib/package-names")" ''
}

test_one_package_may_be_several_elsewhere() {
	mkdir -p tree/contrib
	cp "$ROOT"/contrib/{bootstrap,package-names} tree/contrib
	echo 'build g++' >tree/contrib/packages
	program rpm 'case "$*" in *gcc-c++ | *libasan) exit 1 ;; esac'
	program dnf "case \$* in *repoquery*) echo it ;; *) echo \$* >>'$PWD/calls' ;; esac"
	ROOT=$PWD/tree bootstrap_on ID=fedora
	expect_eq "$(xargs <calls)" '-qy install --setopt=install_weak_deps=False gcc-c++ libasan make'
}

run_tests
