#!/usr/bin/env bash
# presult report: each format, read back by a program that is not ours.
. tests/harness/test.sh
. tests/pt/stepped.sh
. tests/report/lib.sh

setup() {
	profile >in
	awkward_runs >awkward
}

test_the_suffix_picks_the_format() {
	local pair
	for pair in text:txt tsv:tsv json:json markdown:md html:html svg:SVG folded:folded pprof:pprof trace:trace.json; do
		presult report -o "r.${pair#*:}" "$FIXTURE/in"
		presult report -f "${pair%:*}" "$FIXTURE/in" | cmp - "r.${pair#*:}"
	done
	presult report -o r.folded.gz "$FIXTURE/in"
	gzip -dc r.folded.gz | cmp - r.folded
	presult report -o r.pb.gz "$FIXTURE/in"
	cmp <(gzip -dc r.pb.gz) <(gzip -dc <r.pprof)
	presult report -f tsv -o other.svg "$FIXTURE/in"
	cmp other.svg r.tsv
}

test_trouble_loses_no_file() {
	echo precious >r.svg
	expect_status 2 presult report -o r.svg absent
	expect_eq "$(<r.svg)" precious
	cp "$FIXTURE/in" in
	expect_status 2 presult report -o in in
	cmp in "$FIXTURE/in"
	expect_status 2 presult report -o /dev/full in
	expect_grep 'No space left' err
}

test_a_stream_without_records_gives_whole_documents() {
	need jq xmllint
	printf 'pstream\tversion=1\n' >in
	presult report -f json <in 2>err | jq -e '.version == 1'
	expect_grep 'standard input is empty' err
	presult report -f trace in | jq -e '.traceEvents == []'
	presult report -f svg in | xmllint --noout -
}

test_folded() {
	diff - <(presult report -f folded "$FIXTURE/in") <<-'EOF'
		app;main 5
		app;main;parse 50
		app;main;parse;memcpy 20
		worker;main;walk;memcpy 10
		worker;main;walk;walk;walk 15
	EOF
	for name in 'f' 'f 1' 'f 3' 'f;g' 'f!' F é; do samples 2 "$name"; done | presult report -f folded >out
	LC_ALL=C sort -c out
}

test_json() {
	need jq
	presult report -f json "$FIXTURE/in" >out
	expect_eq "$(jq -c '[.event, .samples, .period, .metrics[0].value, .quality[0].percent + 0]' out)" \
		'["cpu-clock",100,100000000,100000000,0]'
	expect_eq "$(jq -c '.profile[0] | [.name, .dso, .self + 0, .total + 0, .samples]' out)" '["parse","app",50,70,50]'
	expect_eq "$(presult report -f json --section metrics "$FIXTURE/in" | jq -c keys)" '["metrics","version"]'
}

test_flame_graph_geometry() {
	need xmllint
	presult report -o f.svg "$FIXTURE/in"
	expect_eq "$(xpath 'string(//g[@data-name="parse"]/title)' f.svg)" 'parse (app, 70 ms, 70.00%)'
	expect_between 825 "$(xpath 'string(//g[@data-name="parse"]/rect/@width)' f.svg)" 826
	expect_eq "$(xpath 'string(//g[@data-name="worker"]/rect/@x)' f.svg)" 895.00
	expect_eq "$(xpath 'count(//g[@data-name="walk"])' f.svg)" 3
	refute_grep 'href|src=|url\(|@import' f.svg
}

test_flame_graph_in_a_browser() {
	need chromium python3
	presult report -o plain.svg "$FIXTURE/in"
	presult report -q -o awkward.svg "$FIXTURE/awkward"
	python3 -B "$HERE/browse-svg.py" plain.svg awkward.svg "$SHOWN"
}

pprof() { go tool pprof -symbolize=none "$@" 2>/dev/null; }

test_pprof_agrees_with_the_table() {
	need go
	presult report -o p.pb.gz "$FIXTURE/in"
	pprof -top -unit=ms p.pb.gz >top
	expect_grep '^File: app' top
	expect_grep '^Type: cpu-clock' top
	expect_grep '^Data quality' top
	expect_eq "$(awk '$2 ~ /[0-9]%$/ { print $6, $1, $4 }' top | xargs)" \
		'parse 50ms 70ms memcpy 30ms 30ms walk 15ms 25ms main 5ms 100ms'
	pprof -traces -sample_index=samples -tagfocus=comm=worker -focus=memcpy p.pb.gz >traces
	expect_grep 'comm: worker 10 memcpy walk main' <(xargs <traces)
	presult report -q -o awkward.pprof "$FIXTURE/awkward"
	pprof -raw awkward.pprof >raw
	grep -qF -- "$SHOWN" raw
	refute_grep $'\e' raw
}

test_pprof_of_a_real_program() {
	need go cc
	need_perf_events
	cc -O2 -g -o work "$ROOT/tests/gate/workload.c"
	pcapture -q -- ./work 50000 | pbuildid -q >named
	presult report -q -o p.pprof named
	pprof -top -sample_index=samples -nodefraction=0 p.pprof |
		awk '$2 ~ /%$/ && $6 ~ /^(parse|transform|checksum|emit|main)$/ { print $6, $1, $4 }' | sort >theirs
	presult report -q -f tsv named | columns name samples total_samples | tr '|' '\n' |
		grep -E '^(parse|transform|checksum|emit|main) ' | sort | diff - theirs
	expect_grep ^transform theirs
}

test_pprof_has_files_and_lines() {
	need go
	records <<-'EOF' | presult report -q -o p.pprof
		sample  frames=main;parse  dsos=app;app  srcs=/src/main.c:7;/src/a\x3bb.c:20
		sample  frames=main;parse  dsos=app;app  srcs=/src/main.c:9;/src/a\x3bb.c:20
		sample  frames=main;emit  dsos=app;app  src=/src/emit.c:3
	EOF
	pprof -top -lines -sample_index=samples p.pprof >top
	expect_eq "$(awk '$2 ~ /[0-9]%$/ && $7 { print $6, $7, $4 }' top | sort | xargs)" \
		'emit /src/emit.c:3 1 main /src/main.c:7 1 main /src/main.c:9 1 parse /src/a;b.c:20 2'
}

test_pprof_is_not_for_a_terminal() {
	need script
	expect_status 2 on_terminal "presult report -f pprof $FIXTURE/in"
	expect_grep 'not for a terminal' out
}

# events FILTER: of the trace of standard input, a line each. Arithmetic makes every jq print 1.0 as 1.
events() {
	presult report -q -f trace "${@:2}" |
		jq -r ".traceEvents[] | $1 | map((numbers + 0) // . | tostring) | join(\" \")"
}

test_trace_of_slices_samples_waits_and_marks() {
	need jq
	records >in <<-'EOF'
		run  host=one
		comm  time=1  pid=7  tid=7  name=app
		slice  cpu=1  pid=7  tid=7  start=1000  end=3500  state=blocked
		sample  time=2000  pid=7  tid=7  sym=parse  frames=main;parse
		sample  time=3500  pid=7  tid=7  event=off-cpu  period=1500  state=blocked  frames=main;read
		mark  time=4000  pid=7  tid=7  name=ready
		slice  cpu=0  pid=7  tid=7  start=5000
		end
	EOF
	diff - <(events 'select(.ph != "M") | [.ph, .ts, .dur, .name]' <in) <<-'EOF'
		X 1 2.5 running on CPU 1
		i 2 null parse
		X 3.5 1.5 blocked
		i 4 null ready
		i 5 null running on CPU 0 from here
	EOF
	expect_eq "$(events 'select(.name == "process_name") | [.pid, .args.name]' <in | uniq)" '7 app on one'
	expect_eq "$(events 'select(.args.stack) | .args.stack' --focus read <in)" 'main read'
	expect_eq "$(events 'select(.ph != "M") | [.ts, .dur]' --time 3600..4500 <in)" $'3.6 0.9\n4 null'
	expect_status 0 presult report -f trace in
	refute_grep 'left out' err
	expect_eq "$(cat in in | events 'select(.cat == "mark") | [.pid]' | sort -u | wc -l)" 2
}

test_trace_keeps_a_slice_that_spans_the_range() {
	need jq
	printf 'slice\tpid=7\ttid=7\tstart=1000\tend=9000\n' >in
	expect_eq "$(events 'select(.ph == "X") | [.ts, .dur]' --time 2000..3000 <in)" '1 8'
	expect_eq "$(events 'select(.ph == "X") | [.ts, .dur]' --time 9001.. <in)" ''
}

test_trace_closes_calls_at_a_longjmp_a_gap_and_the_end() {
	need jq
	records >in <<-'EOF'
		call  time=1000  tid=7  depth=0  tsym=a
		call  time=2000  tid=7  depth=1  tsym=b
		call  time=3000  tid=7  depth=2  target=0x10
		call  time=4000  tid=7  depth=1  tsym=c
		return  time=5000  tid=7  depth=1
		gap  time=6000  tid=7  reason=overflow
		call  time=7000  tid=7  depth=0  tsym=d
	EOF
	expect_eq "$(events 'select(.ph != "M") | [.ph + (.ts + 0 | tostring) + .name]' <in | xargs)" \
		'B1a B2b B30x10 E4 E4 B4c E5 E6 i6overflow B7d E7'
}

test_trace_of_a_decoded_program() {
	need jq
	stepped tangle cc -O2 -g -static "$ROOT/tests/pt/programs/tangle.c"
	"$TRACE" --threads 2 --mtc ./tangle >stream
	pctxsw stream | pdecode --calls | pbuildid -q >named
	events 'select(.ph | test("[BEX]")) | [.ph, .tid, .ts, .name]' <named >steps
	expect_eq "$(grep -c ^X steps)" "$(grep -c '^slice.*start=.*end=' named)"
	diff <(grep ^B steps | cut -d " " -f 4-) <(field call tsym named)
	awk '/^[BE]/ { if ($3 < now[$2] || (depth[$2] += /^B/ ? 1 : -1) < 0) exit 1; now[$2] = $3 }
	     END { for (track in depth) if (depth[track]) exit 1 }' steps
}

test_names_stay_text_in_a_terminal_and_in_columns() {
	local command format
	for command in report 'report --by host' 'report --by line' 'regression --exit-zero'; do
		for format in text markdown tsv json svg; do
			# shellcheck disable=SC2086
			presult $command -f $format "$FIXTURE/awkward" >out.$format 2>err
			refute_grep $'\e' <(cat out.$format err)
		done
		grep -qF -- "$SHOWN" out.text
		refute_grep $'\t' out.text
		expect_eq "$(awk -F '\t' '{ print NF }' out.tsv | uniq | wc -l)" 1
	done
	expect_eq "$(presult report -q -f folded "$FIXTURE/awkward")" "$SPELT;main;$SPELT 110"
}

test_names_stay_text_in_json() {
	need jq
	local want=${SHOWN/'\t\x1b'/$'\t\e'}
	expect_eq "$(presult report -f json "$FIXTURE/awkward" | jq -r '.profile[0].name')" "$want"
	expect_eq "$(presult regression --exit-zero -f json "$FIXTURE/awkward" | jq -r '.rows[0].name')" "$want"
	expect_eq "$(events 'select(.cat == "mark" or .cat == "sample") | [.name]' <"$FIXTURE/awkward" | uniq)" "$want"
	samples 1 '\xff' | presult report -f json | jq -e '.profile[0].name == "\ufffd"'
}

test_names_stay_text_in_svg() {
	need xmllint
	local command
	for command in report 'regression --exit-zero'; do
		# shellcheck disable=SC2086
		presult $command -q -o f.svg "$FIXTURE/awkward"
		expect_eq "$(xpath 'count(//script)' f.svg)" 1
		expect_eq "$(xpath 'string(//g[@data-name][last()]/@data-name)' f.svg)" "${SHOWN/'\t'/$'\t'}"
	done
	samples 1 '\xff\xef\xbf\xbe\x01' | presult report -f svg | xmllint --noout -
}

test_names_stay_text_in_markdown() {
	need cmark-gfm xmllint
	local command
	for command in report 'regression --exit-zero'; do
		# shellcheck disable=SC2086
		{ echo '<div>' && presult $command -f markdown "$FIXTURE/awkward" |
			cmark-gfm --unsafe -e table -e strikethrough && echo '</div>'; } >page
		expect_eq "$(xpath 'count(//script | //em | //code | //a)' page)" 0
		expect_eq "$(xpath 'string(//td[contains(., "script")])' page)" "$SHOWN"
	done
}

test_only_the_kernel_is_blue() {
	samples 1 'run;clock_gettime;schedule' 'dsos=[java];[vdso];[kernel.kallsyms]' | presult report -f svg >out
	expect_eq "$(grep -E 'hsl\((19|2[01])[0-9],' out | grep -o 'data-name="[a-z_]*"')" 'data-name="schedule"'
}

run_tests
