# shellcheck shell=bash
. tests/harness/test.sh

DATA=$HERE/data
export DATA
unset BUILDDIR GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL

# expect_lines COMMAND...: its output is standard input, with spaces for tabs as in `records`.
expect_lines() {
	records >want
	"$@" >got </dev/null
	diff -u want got >&2 || fail "$*"
}

# expect_refusal REGEX COMMAND...
expect_refusal() {
	expect_status 2 "${@:2}"
	expect_grep "$1" err
}

# tests SOURCE: the name and the status of each.
tests() { presult cat "$1" | pdecode --fields name,status | grep $'\t[A-Z]'; }

# unbatched SOURCE: its records, without the hashes that name batches.
unbatched() { presult cat "$1" | sed 's/\tbatch=[0-9a-f]*//'; }

# values SOURCE: those of its metrics, on one line.
values() { presult cat "$1" | field metric value | xargs; }

# verdicts ARGUMENT...: the verdict, name, base and target of each row.
verdicts() { presult regression -f tsv --exit-zero "$@" | sed 1d | cut -f 1,4-6; }

# oeqa FILE [KEY=VALUE]... [TEST:STATUS]...: adds a run. The keys id, count and branch are its own.
oeqa() {
	local file=$1 old='{}'
	need jq
	[[ ! -e $file ]] || old=$(<"$file")
	mkdir -p "$(dirname "$file")"
	# shellcheck disable=SC2016
	jq '$ARGS.positional as $words
		| ([$words[] | capture("^(?<key>\\w+)=(?<value>.*)$"; "sp")] | from_entries) as $set
		| ($set.count // "1") as $count
		| .[$set.id // "run"] = {
			configuration: ({
				TEST_TYPE: "runtime", DISTRO: "poky", MACHINE: "qemuarm", IMAGE_BASENAME: "sato",
				LAYERS: {meta: {branch: ($set.branch // "master"),
					commit: ("c0de" + $count + "f" * 40)[:40], commit_count: ($count | tonumber)}}
			} + ($set | del(.id, .count, .branch))),
			result: ([$words[] | select(test("^\\w+=") | not)
				| capture("^(?<key>.*):(?<status>[^:]*)$"; "sp") | {key, value: {status}}] | from_entries)
		}' --args -- "${@:2}" <<<"$old" >"$file"
}

# size N: a stream with one metric.
size() { printf 'metric\tname=size\tvalue=%s\tunit=B\n' "$1"; }

# keep VALUE REPO [OPTION]...: stores a size as that of the commit abc1234 on main.
keep() { size "$1" | presult store -q --commit abc1234 -B main "${@:3}" - "$2"; }

# git, for commits by hand.
by_hand() { git -c user.name=test -c user.email=test@localhost "$@"; }

# expect_sound REPO
expect_sound() {
	git -C "$1" fsck --strict --no-dangling >fsck.log 2>&1 || fail "$(<fsck.log)"
	expect_eq "$(find "$1" -name '*.lock')" ''
}
