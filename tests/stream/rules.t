#!/usr/bin/env bash
# The rules for every filter, on every filter.
. tests/harness/test.sh

filters='pdecode pctxsw pbuildid'

setup() {
	records >whole <<-'EOF'
		pstream  version=1
		run  name=app  host=ci7  config.CC=gcc
		mark  time=1  name=one  x.list=a\x3bb;c
		x.mine  what=ever  tab=a\tb
		metric  name=size  value=812
		end  status=0
	EOF
	pdecode -b -o whole.bin whole
}

test_unknown_types_and_fields_pass_through() {
	for filter in $filters; do
		$filter "$FIXTURE/whole" | cmp - "$FIXTURE/whole"
		$filter --text <"$FIXTURE/whole.bin" | cmp - "$FIXTURE/whole"
	done
}

test_other_programs_get_text_whatever_came_in() {
	for filter in $filters; do
		$filter "$FIXTURE/whole.bin" | cmp - "$FIXTURE/whole"
		pdecode "$FIXTURE/whole" | $filter | pdecode | tee copy | pdecode | cmp - "$FIXTURE/whole"
		cmp copy "$FIXTURE/whole"
	done
}

# An error is placed by its line in text, and by its offset in binary.
# shellcheck disable=SC2094
place_of_an_error() {
	rm -f pipe && mkfifo pipe
	pdecode <pipe 2>&1 >/dev/null | grep -Eo 'line|offset' &
	{ wait_for grep -q "POSIX.*:$(stat -c %i pipe) " /proc/locks && "$@" <<<run; } >pipe 2>/dev/null || true
	wait
}

test_our_tools_agree_on_binary() {
	for filter in $filters 'presult cat'; do
		# shellcheck disable=SC2086
		expect_eq "$(place_of_an_error $filter)" offset
	done
	expect_eq "$(place_of_an_error pdecode --text)" line
}

test_an_offer_of_binary_ends_with_its_reader() {
	{ wait_for test -e gone && pdecode "$FIXTURE/whole"; } |
		{ pdecode - absent --fields '' 2>/dev/null || touch gone && cat; } | cmp - "$FIXTURE/whole"
}

test_two_writers_at_once_do_not_mix_their_tables() {
	mkfifo a b joined
	pdecode --fields name <joined >out &
	exec 5>joined
	wait_for grep -q "POSIX.*:$(stat -c %i joined) " /proc/locks
	pdecode a >&5 &
	pdecode b >&5 &
	exec 3>a 4>b 5>&-
	for turn in 3:one 4:two 3:one; do
		printf 'mark\tname=%s\n' "${turn#*:}" >&"${turn%:*}"
		echo "${turn#*:}" >>want
		wait_for cmp -s out want
	done
	exec 3>&- 4>&-
	wait
}

test_the_encoding_may_change_in_mid_stream() {
	seq 100000 | awk '{ printf "mark\tname=%0100d\n", $1 }' >in
	pdecode in | { read -r _ && pdecode; } | tail -n +2 | cmp - in
}

test_no_binary_on_a_terminal() {
	need script
	expect_status 2 on_terminal "pdecode -b $FIXTURE/whole"
	expect_grep 'will not write binary' out
	on_terminal "pctxsw $FIXTURE/whole.bin" | tr -d '\r' | cmp - "$FIXTURE/whole"
}

test_text_as_people_type_and_save_it() {
	want=$'pstream\tversion=1\nmetric\tname=größe\tvalue=812'
	printf '# sizes\r\n\r\n \t\r\nmetric\tvalue=812 \t\tname=größe\t' >typed
	expect_eq "$(pdecode typed)" "$want"
	expect_eq "$({ printf '\xef\xbb\xbf' && cat typed; } | pdecode)" "$want"
	expect_eq "$(iconv -f UTF-8 -t UTF-16 typed | pdecode)" "$want"
	iconv -f UTF-8 -t UTF-16 typed | gzip >wide.gz
	expect_eq "$(pdecode wide.gz)" "$want"
	head -c -4 wide.gz >cut.gz
	expect_status 2 pdecode cut.gz
	expect_eq "$(printf 'sample\tstack=0x1; 0x2 \tustack=YQ== ' | pdecode --fields stack,ustack)" $'0x1;0x2\tYQ=='
}

test_an_odd_end_of_line_is_named() {
	tr '\n' '\r' <"$FIXTURE/whole" >in
	expect_status 2 pdecode in
	expect_grep 'CR alone' err
	head -c -1 "$FIXTURE/whole" >in
	expect_status 2 pdecode in
	expect_grep 'with a newline' err
}

test_bad_input_is_named_by_file_and_line() {
	while IFS='|' read -r line complaint; do
		printf 'mark\tname=kept\n%b\n' "$line" >in
		expect_status 2 pdecode in
		expect_grep "^pdecode: in: line 2: .*$complaint" err
		expect_grep kept out
	done <<-'EOF'
		metric name=size|with tabs
		mark\ttime=soon|'soon' is not a whole number
		mark\ttime=18446744073709551616|not a whole number
		mark\ttime=1\ttime=2|given twice
		mark\tname=C:\\\\dir\\q|unknown escape
		mark\tname|key=value
		sample\tstack=0x1;;0x2|not an address
		sample\tustack=!!!!|not base64
		\033[2J|\\x1b\[2J
		PERFILE2|pcapture -i
		pstream\tversion=2|version 2
	EOF
}

test_a_higher_binary_version_is_refused_by_name() {
	printf '\xf5\x08pstream\x07' >in
	expect_status 2 pdecode in
	expect_grep 'version 7' err
}

test_a_cut_passes_on_what_came_before() {
	for filter in $filters; do
		head -c -18 "$FIXTURE/whole" >short
		expect_status 2 "$filter" short
		expect_grep "^$filter: short: line 5: cut short: the run 'app' on ci7" err
		head -n 4 "$FIXTURE/whole" | cmp - out
	done
}

test_a_cut_does_not_hide_what_follows() {
	head -c -18 "$FIXTURE/whole" >short
	head -n 4 "$FIXTURE/whole" | cat - "$FIXTURE/whole" >want
	expect_status 2 pdecode short "$FIXTURE/whole.bin"
	cmp out want

	cat short "$FIXTURE/whole" >joined
	expect_status 2 pdecode joined
	cmp out want
}

test_a_failed_write_is_trouble_and_a_closed_pipe_is_silent() {
	expect_status 2 pdecode -o /dev/full "$FIXTURE/whole"
	expect_grep 'No space left' err

	yes $'mark\tname=x' | head -n 500000 >many || true
	for disposition in - ''; do
		# shellcheck disable=SC2064
		(trap "$disposition" PIPE && { pdecode many 2>err || true; }) | head -n 1 >/dev/null
		expect_eq "$(<err)" ''
	done
}

test_output_is_flushed_in_a_pause_and_one_interrupt_is_survived() {
	for filter in $filters; do
		rm -f in out && mkfifo in
		env --default-signal=INT "$filter" <in >out &
		exec 3>in
		head -n 3 "$FIXTURE/whole" >&3
		wait_for grep -q name=one out
		kill -INT $!
		tail -n +4 "$FIXTURE/whole" >&3
		exec 3>&-
		wait $!
		cmp out "$FIXTURE/whole"
	done
}

test_a_reader_that_starts_late_gets_everything() {
	seq 100000 | awk '{ printf "mark\tname=%0100d\n", $1 }' >in
	pdecode in | { sleep 0.3 && tail -n +2; } | cmp - in
}

test_limits_are_refused_under_a_memory_cap() {
	[[ $SANITIZED ]] || ulimit -v 400000
	expect_status 2 pdecode /dev/zero
	expect_grep 'limit of 64 MiB' err
	printf '\xf5\x08pstream\x01\xf7\xff\xff\xff\xff\x7f' >huge
	expect_status 2 pdecode huge
	expect_grep 'offset 10: .*limit of 64 MiB' err
	{ printf mark && printf '\tx.%d=' $(seq 2000); } >wide
	expect_status 2 pdecode wide
	expect_grep 'limit of 1024' err
	{ printf 'sample\tstack=' && seq -s ';' 1100000; } >deep
	expect_status 2 pdecode deep
	expect_grep 'limit of 1048576' err
}

test_a_lack_of_memory_names_the_limit() {
	skip_if_sanitized 'ASan needs address space'
	seq 1000 | awk '{ printf "map\tpid=1\tstart=1\tend=2\tpath=/%d%s\n", $1, long }' long="$(printf %0120000d 0)" >in
	(ulimit -v 102400 && expect_status 2 pbuildid -o /dev/null in)
	expect_grep 'limit of 100 MiB' err
}

test_memory_does_not_follow_the_length() {
	skip_if_sanitized 'ASan needs address space'
	distinct() { seq 1500000 | awk '{ printf "mark\tname=%0100d\n", $1 }'; }
	distinct | (ulimit -v 100000 && pdecode -b | pdecode) | tail -n +2 | cmp - <(distinct)
}

run_tests
