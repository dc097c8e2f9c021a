#!/usr/bin/env bash
# The seven tools agree with one another, and with their manuals.
. tests/harness/test.sh

tools='pbuildid pcapture pctxsw pdecode pevents pfetch presult'

# Each tool, and each of its subcommands.
commands() {
	for tool in $tools; do
		echo "$tool"
		"$tool" --help | sed -n "s/^  \([a-z][a-z-]*\)  .*/$tool \1/p"
	done
}

test_help_and_version_go_to_standard_output() {
	version=$(sed -n 's/.*PERFPIPE_VERSION "\(.*\)"/\1/p' "$ROOT/lib/base/version.h")
	commands | while read -ra command; do
		expect_status 0 "${command[@]}" --help
		expect_grep "^usage: ${command[*]} " out
		expect_eq "$(<err)" ''
		expect_eq "$("${command[@]}" --version)" "${command[0]} (perfpipe) $version"
	done
}

test_a_mistake_names_the_tool_and_the_remedy() {
	commands | while read -ra command; do
		want=2
		[[ ${command[0]} != pcapture ]] || want=125
		expect_status "$want" "${command[@]}" --no-such-option
		expect_eq "$(<err)$(<out)" \
			"${command[0]}: unknown option --no-such-option; see ${command[*]} --help"
	done
}

test_every_option_is_in_the_manual() {
	commands | while read -ra command; do
		cat "$ROOT/man/${command[0]}"[.-]* "$ROOT"/man/perfpipe*.7 >pages
		"${command[@]}" --help | sed -n 's/^  \(-., \|    \)--\([a-z0-9_-]*\).*/\2/p' |
			while read -r option; do
				grep -Eq -- "Fl -$option( |$)" pages || fail "${command[*]} --$option"
			done
	done
}

test_every_page_has_examples_and_true_references() {
	for page in "$ROOT"/man/*.1; do
		expect_grep '^\.Sh EXAMPLES' "$page"
	done
	grep -ho '^\.\(It \)\?Xr \(\(perfpipe\|presult\)-[a-z]*\|pstream\|perfpipe\) [0-9]' "$ROOT"/man/* |
		awk '{ print $(NF - 1) "." $NF }' | sort -u | while read -r page; do
		[[ -e $ROOT/man/$page ]] || fail "no $page"
	done
}

test_every_record_and_field_is_in_pstream_5() {
	sed -n 's/^\(FIELD\|RECORD\)([A-Z0-9_]*,\s*"\([a-z0-9]*\)".*/\2/p' "$ROOT/lib/stream/schema.def" |
		while read -r word; do
			grep -Eq "^\.(It Ic|Cm) (.* )?$word( |$)" "$ROOT/man/pstream.5" || fail "no $word"
		done
}

test_each_tool_links_only_what_it_uses() {
	need readelf
	for tool in $tools; do
		readelf -d "$BUILD/bin/$tool" >"$tool"
	done
	refute_grep 'libelf|libdw|libbpf|libipt|Zydis|expat' pctxsw
	refute_grep 'libdw|libbpf|libipt|Zydis' presult
	expect_eq "$(grep -l 'debuginfod\|curl' p*)" pfetch
}

test_no_name_is_defined_twice() {
	need nm
	# The linker would take the first from the archive without a word.
	expect_eq "$(nm -g --defined-only "$BUILD/internal.a" | awk 'NF == 3 { print $3 }' | sort | uniq -d)" ''
}

# completed WORD...: what bash offers for the last word.
completed() {
	# shellcheck source=contrib/completion/perfpipe.bash
	. "$ROOT/contrib/completion/perfpipe.bash"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_perfpipe
	echo "${COMPREPLY[*]}"
}

test_bash_completion() {
	expect_eq "$(completed pctxsw --of)" --off-cpu
	expect_eq "$(completed presult reg)" 'regression regression-git'
	expect_eq "$(completed presult regression --thr)" --threshold
	expect_eq "$(completed pcapture -e context-sw)" context-switches
	expect_eq "$(completed pcapture -- pctxs)" pctxsw
	expect_eq "$(completed presult report -f t)" 'text tsv trace'
	expect_eq "$(completed presult report --section = q)" quality
	expect_eq "$(completed presult report --tree '')" ''
	expect_eq "$(completed pcapture -g '')" 'dwarf fp none'
	expect_eq "$(completed pfetch upgrade d)" 'devel distro'
}

test_zsh_completion() {
	need zsh
	mkdir functions
	cp "$ROOT/contrib/completion/perfpipe.zsh" functions/_perfpipe
	cat >drive <<-'EOF'
		zmodload zsh/zpty
		zpty shell zsh -f -i
		zpty -w shell 'fpath=($PWD/functions $fpath); autoload compinit; compinit -u'
		zpty -w shell 'accept() { print -r -- $BUFFER >>lines; BUFFER=; zle .accept-line; }'
		zpty -w shell 'zle -N accept; bindkey ^T accept; echo REA""DY'
		zpty -r shell seen '*READY*'
		zpty -wn shell $'pctxsw --of\t\C-tpresult jun\t\C-tpresult regression --thr\t\C-tpresult report -f ht\t\C-techo DO""NE\n'
		zpty -r shell seen '*DONE*'
	EOF
	TERM=xterm timeout 60 zsh -f drive
	expect_eq "$(<lines)" $'pctxsw --off-cpu \npresult junit \npresult regression --threshold \npresult report -f html '
}

test_help_names_a_page_that_has_the_command() {
	commands | while read -ra command; do
		page=$("${command[@]}" --help | sed -n 's/.*: man //p')
		grep -q -- "${command[-1]}" "$ROOT/man/$page".? || fail "${command[*]}: man $page"
	done
	expect_grep 'man presult-history$' <(presult history --help)
}

test_what_can_only_disappoint_gets_a_remark() {
	printf 'sample\tsym=main\n' >in
	expect_status 0 pdecode --asm --type smaple,x.mine --fields sym,name,symbol,record in
	expect_eq "$(grep -o "no [^;]*" err | paste -sd '|')" \
		"no record type 'smaple'|no field 'symbol'|no Intel PT trace"
	need script
	expect_grep 'reading the terminal' <(on_terminal 'presult report')
}

run_tests
