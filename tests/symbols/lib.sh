# shellcheck shell=bash
# shellcheck source=tests/harness/test.sh
. "$(dirname "${BASH_SOURCE[0]}")/../harness/test.sh"

export PROGRAMS=$HERE/programs

# instructions FILE [OBJDUMP-OPTION]...: their addresses, without the padding between functions.
instructions() {
	objdump -d --no-show-raw-insn "${@:2}" "$1" |
		awk -F ':\t' 'NF == 2 && $2 !~ /nop|xchg +%ax,%ax|int3|lea +0x0\(%e[sd]i/ { print $1 }' |
		tr -d ' '
}

# samples_in FILE: a stream with a sample at each of the file's addresses on standard input.
samples_in() {
	local bias=$((0x50000000)) path id offset vaddr size addr
	path=$(realpath "$1") id=$(id_of "$1")
	while read -r _ offset vaddr _ size _; do
		printf 'map\tpid=1\tstart=%#x\tend=%#x\toffset=%s\tprot=r-x\tpath=%s%s\n' \
			$((bias + vaddr)) $((bias + vaddr + size)) "$offset" "$path" "${id:+$'\t'buildid=$id}"
	done < <(readelf -lW "$1" 2>/dev/null | grep 'LOAD.* E ')
	while read -r addr; do
		printf 'sample\tpid=1\ttid=1\tip=%#x\n' $((bias + 0x$addr))
	done
}

# frames_in FILE [PBUILDID-OPTION]...: those at each address on standard input.
frames_in() { samples_in "$1" | pbuildid -q "${@:2}" | field sample frames; }

# capture COMMAND...: leaves its user-mode samples, named, in the file `named`.
capture() {
	need_perf_events
	warm_cache
	pcapture -q -e cpu-clock:u -F 4000 -b -o raw "$@" >/dev/null
	pbuildid --text -o named raw 2>remarks
}

# expect_stacks LEAF REGEX [CUT]: there are samples that end so, all their frames match, and
# they are whole, or else all cut for that cause.
expect_stacks() {
	grep -P "\tframes=[^\t]*$1\t" named >chosen || fail "no sample in $1: $(cat remarks)"
	expect_between 10 "$(wc -l <chosen)" 1e9
	field sample frames chosen | { grep -Ev -- "^$2\$" || true; } | sort | uniq -c >others
	[[ ! -s others ]] || fail "not $2:"$'\n'"$(head -c 3000 others)"
	expect_eq "$(grep -c truncated=1 chosen || true)" "$([[ ${3-} ]] && wc -l <chosen || echo 0)"
	expect_eq "$(field sample cut chosen | sort -u)" "${3-}"
}

need_32_bits() {
	{ compile_once probe gcc -m32 "$ROOT/tests/elf/programs/spin.c" && ./probe; } 2>/dev/null ||
		skip 'cannot build or run 32-bit programs'
}

# rustup looks in the real home.
need_rustc() {
	export RUSTUP_HOME=${RUSTUP_HOME:-$(getent passwd $EUID | cut -d : -f 6)/.rustup}
	rustc --version >/dev/null 2>&1 || skip 'rustc is not installed'
}
