# shellcheck shell=bash
# shellcheck source=tests/harness/test.sh
. "$(dirname "${BASH_SOURCE[0]}")/../harness/test.sh"

# build FILE FUNCTION [BUILD-ID [FLAG]...]: at a fixed address, so that streams are easy to write.
build() {
	compile_once "$1" gcc -O1 -g -no-pie "-DNAME=$2" "-Wl,--build-id=${3:-sha1}" "${@:4}" \
		"$HERE/programs/spin.c"
}

# hex BYTES: a build ID of that length, with no zero in it.
hex() { head -c "$1" /dev/zero | tr '\0' '\247' | od -An -v -tx1 | tr -d ' \n'; }

inode_fields() { stat -c 'dev=%Hd:%Ld  ino=%i  size=%s  mtime=%.9Y' "$1" | tr -d .; }

# sample_in FILE FUNCTION PATH IDENTITY: a stream with one sample, in that function of FILE.
sample_in() {
	records <<-EOF
		map  pid=1  start=0x400000  end=0x500000  offset=0x0  prot=r-x  path=$3  $4
		sample  pid=1  tid=1  ip=0x$(address_of "$1" "$2")
	EOF
}

# expect_sym WANT [OPTION]... STREAM; WANT is a pattern.
expect_sym() {
	expect_status 0 pbuildid "${@:2}"
	field sample sym out >syms
	expect_grep "^$1\$" syms
}

expect_unnamed() { expect_sym '.*\+0x[0-9a-f]+' "$@"; }

cache() { echo "$XDG_CACHE_HOME/perfpipe"; }

# split_debug FILE DEBUG-FILE
split_debug() {
	mkdir -p "$(dirname "$2")"
	objcopy --only-keep-debug "$1" "$2"
	strip "$1"
}
