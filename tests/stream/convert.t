#!/usr/bin/env bash
# pdecode as a converter.
. tests/harness/test.sh

v1=$HERE/v1

test_version_1_opens_whole() {
	for stored in "$v1"/*; do
		pdecode "$stored" | cmp - "$v1/text"
	done
}

test_text_survives_binary() {
	pdecode -b "$v1/text" | pdecode | cmp - "$v1/text"
}

test_other_programs_read_what_we_compress() {
	need gzip zstd
	pdecode -o a.gz "$v1/text"
	pdecode -o a.zst "$v1/text"
	gzip -dc a.gz | cmp - "$v1/text"
	zstd -dc a.zst | cmp - "$v1/text"
	expect_eq "$(stat -c %a a.gz)" 600

	# Members may end anywhere, as those of pigz and bgzip do.
	{ head -c 100 "$v1/text" | gzip && tail -c +101 "$v1/text" | gzip; } | pdecode | cmp - "$v1/text"
}

test_json_lines() {
	need jq
	pdecode --json "$v1/text" | jq -c 'select(.record == "sample" and .frames) |
		[.time, .ip, .stack, .frames, .["x.note"]]' >out
	expect_eq "$(<out)" '[52,"0x55e1a4",["0x55e020","0x55e1a4"],["main","a;b"],"tab\there"]'
}

test_fields_are_rows_of_the_types_that_have_them() {
	records >in <<-'EOF'
		comm  time=1  pid=7  tid=7  name=app
		sample  time=2  tid=7  ip=0x10  sym=a\tb
		sample  time=3  tid=7  x.mine=yes
		metric  name=size  value=1.5
	EOF
	expect_eq "$(pdecode --fields time,sym in)" $'2\ta\\tb\n3\t'
	expect_eq "$(pdecode --fields record,value in)" $'metric\t1.5'
	expect_eq "$(pdecode --fields x.mine in)" yes
	expect_eq "$(pdecode --fields time --type comm,metric in)" 1
}

# two_threads BASE PID FIRST SECOND: one program, loaded at BASE, whose threads run in that order.
two_threads() {
	records <<-EOF
		run  name=app  started=$RANDOM
		comm  time=$RANDOM  pid=$2  tid=$2  name=app  exec=1
		map  time=$RANDOM  pid=$2  start=0x${1}1000  end=0x${1}2000  offset=0x1000  path=/app
		fork  time=$RANDOM  pid=$2  tid=$(($2 + 1))  ppid=$2  ptid=$2
		switch  time=$RANDOM  cpu=$3  pid=$2  tid=$(($2 + $3))  dir=in
		call  time=$RANDOM  cpu=$3  pid=$2  tid=$(($2 + $3))  ip=0x${1}110$3  target=0x${1}1200
		call  time=$RANDOM  cpu=$3  pid=$2  tid=$(($2 + $4))  ip=0x${1}110$4  target=0x${1}1200
		count  event=wall-time  value=$RANDOM  unit=ns
		end  status=0  time=$RANDOM
	EOF
}

test_stable_hides_all_that_differs_between_runs() {
	two_threads 55aa 100 0 1 | pdecode --stable >a
	two_threads 7f01 900 1 0 | pdecode --stable >b
	cmp a b
	expect_eq "$(pdecode --fields tid,ip a)" $'1\t0x100001100\n2\t0x100001101'
}

test_stable_regroups_more_than_fits_in_memory() {
	seq 600000 | awk '{ printf "insn\ttid=%d\tip=%d\n", 10 + $1 % 3, $1 }' >in
	pdecode --stable in | pdecode --fields tid,ip >got
	seq 600000 | awk '{ printf "%d\t0x%x\n", 1 + ($1 + 2) % 3, $1 }' | sort -s -k1,1 | cmp - got
}

run_tests
