#!/usr/bin/env bash
# An output never destroys an input, and a failure leaves the old file as it was.
# shellcheck disable=SC2094,SC2317
. tests/harness/test.sh

setup() {
	records >whole <<-'EOF'
		pstream  version=1
		run  name=app
		sample  frames=main;work
		metric  name=size  value=812
		test  name=one  status=PASSED
		end  status=0
	EOF
	head -n 5 whole >short
}

tools=(pdecode pctxsw pbuildid 'pbuildid --list' 'pbuildid --pack' 'presult cat'
	'presult report' 'presult junit')

# shellcheck disable=SC2086
test_no_tool_overwrites_its_input_by_any_name() {
	cp "$FIXTURE/whole" mine
	ln mine hard && ln -s mine soft
	for tool in "${tools[@]}"; do
		for name in mine hard soft; do
			expect_status 2 $tool -o $name mine
			expect_grep 'also the input' err
		done
		expect_status 2 $tool -o mine - <mine
		expect_status 2 bash -c "$tool mine >>mine"
		cmp mine "$FIXTURE/whole"
	done
}

test_nor_one_that_comes_after_a_pipe() {
	cp "$FIXTURE/whole" mine
	expect_status 2 pdecode -o mine <(cat "$FIXTURE/whole") mine
	cmp mine "$FIXTURE/whole"
}

test_nor_one_that_it_finds_in_a_directory() {
	mkdir dir && cp "$FIXTURE/whole" dir/a && cp "$FIXTURE/whole" dir/b
	for command in cat report junit; do
		expect_status 2 presult $command -o dir/b dir
		cmp dir/b "$FIXTURE/whole"
	done
}

test_nor_one_in_a_store() {
	need git
	presult store -q --branch main --commit "$(printf %040d 1)" "$FIXTURE/whole" store
	cp -a store before
	for file in .git/HEAD "$(git -C store ls-files | tail -n 1)"; do
		expect_status 2 presult report -f text -o "store/$file" store::main
		cmp "store/$file" "before/$file"
	done
}

test_nor_one_in_a_trace_bundle() {
	echo '{"type": "intel-pt", "processes": [{"pid": 1, "modules": [],
		"threads": [{"tid": 1, "iptTrace": "1.pt"}]}],
		"cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": 85, "stepping": 4}}' >trace.json
	echo trace >1.pt
	expect_status 2 pcapture -i trace.json -o 1.pt
	expect_grep 'also the input' err
	expect_eq "$(<1.pt)" trace
}

test_nor_a_program() {
	cp /bin/true app
	expect_status 125 pcapture -o app -- ./app
	expect_status 2 pbuildid -o app "$FIXTURE/whole"
	cmp app /bin/true
}

test_a_report_replaces_the_last_one_in_its_directory() {
	mkdir dir && cp "$FIXTURE/whole" dir/a
	presult report -q -o dir/report.svg dir
	sed -i s/work/rest/ dir/a
	presult report -q -o dir/report.svg dir
	expect_grep '>rest' dir/report.svg
}

test_a_mistake_leaves_the_old_file_and_no_other() {
	mkdir to && echo old >to/file
	{ cat "$FIXTURE/whole" && echo '= ='; } >bad
	for input in absent "$ROOT/LICENSE" bad; do
		expect_status 2 pdecode -o to/file "$input"
		expect_status 2 presult report -o to/file "$input"
	done
	expect_status 2 presult report -o to/file "$FIXTURE/short"
	expect_eq "$(ls -A to) $(<to/file)" 'file old'
}

test_so_does_a_failed_write_or_a_signal() {
	mkdir to && echo old >to/file
	seq 3000 | sed 's/.*/sample\tframes=f&/' >many
	(ulimit -c 0 -f 4 && ! presult report -f folded -o to/file many) 2>/dev/null
	(ulimit -f 4 && trap '' XFSZ && expect_status 2 presult report -f folded -o to/file many)
	expect_grep 'File too large' err
	expect_eq "$(ls -A to) $(<to/file)" 'file old'
}

test_what_comes_from_a_pipe_outlasts_a_kill() {
	echo old >file && mkfifo in
	pdecode -o file <in &
	exec 3>in
	cat "$FIXTURE/short" >&3
	wait_for cmp -s file "$FIXTURE/short"
	kill -KILL $!
	wait $! || true
	cmp file "$FIXTURE/short"
}

test_a_replaced_file_keeps_its_links_and_mode() {
	echo old >real && chmod 640 real && ln -s real link && ln -s new dangling
	presult report -f folded -o link "$FIXTURE/whole"
	expect_eq "$(stat -c %a real) $(<real)" '640 [unknown];main;work 1'
	pdecode -o link "$FIXTURE/whole"
	expect_eq "$(stat -c %a real)" 600
	pdecode -o dangling "$FIXTURE/whole"
	cmp new real
	expect_eq "$(readlink link dangling | xargs)" 'real new'
}

test_a_file_that_cannot_be_renamed_over_is_written_in_place() {
	seq 1000 >held
	exec 3<held 4>>held
	pdecode -o /dev/fd/4 "$FIXTURE/whole" 3<&-
	cmp - "$FIXTURE/whole" <&3

	need_root
	mkdir locked && seq 1000 >locked/file && chown 65534 locked/file
	as_nobody env TMPDIR=. pdecode -o locked/file <"$FIXTURE/whole"
	cmp locked/file "$FIXTURE/whole"
}

test_a_capture_is_compact_and_joins_others_when_killed() {
	need_perf_events
	need zstd
	pcapture -q -o killed -- sh -c 'while [ ! -e stop ]; do :; done' &
	has_samples() { [[ $(pdecode --type sample killed 2>/dev/null) == *sample* ]]; }
	wait_for has_samples
	kill -KILL $!
	touch stop
	pcapture -q -o whole -- true
	zstd -tq whole
	cat killed whole >both
	expect_status 2 pdecode both
	expect_eq "$(grep -c ^run out) $(grep -c ^end out)" '2 1'

	pcapture -q --text -o text -- true
	pcapture -q --count -o counts -- true
	expect_eq "$(head -qn 1 text counts | uniq)" $'pstream\tversion=1'
}

run_tests
