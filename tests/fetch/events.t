#!/usr/bin/env bash
# pfetch events.
. tests/harness/test.sh
. tests/events/mock.sh
. tests/fetch/remote.sh

ARCH=up/tools/perf/pmu-events/arch

start() {
	tables=$HOME/.local/share/perfpipe/events
	new_remote up
	mkdir -p $ARCH/powerpc up/drivers
	cp -r "$ROOT"/tests/events/linux/* $ARCH
	ballast $ARCH/powerpc/unneeded.json
	ballast up/drivers/unneeded
	commit up
}

fetch() { pfetch events --remote up "$@"; }
expect_code() { pevents --cpuid $TOY lines.evicted | expect_events config 3<<<"$1"; }

test_only_the_tables_come() {
	start
	expect_status 1 pevents --cpuid $TOY lines.evicted
	expect_between 0 "$(kib_sent fetch 2>err)" 10
	expect_grep "$tables now has 4 CPU tables, of commit $(git -C up rev-parse HEAD) from" err
	refute_grep PERFPIPE_EVENTS err
	expect_code 0x151
	pevents --cpuid 0x00000000990fd0c0 l1d_cache >/dev/null
	expect_eq "$(find "$tables" -name 'unneeded*')" ''
}

test_an_update_replaces_all() {
	start
	fetch -q
	expect_code 0x151
	sed -i s/0x51/0x52/ $ARCH/x86/toy/core.json
	rm $ARCH/x86/toy/uncore.json
	commit up
	fetch -q
	expect_code 0x152
	expect_status 1 pevents --cpuid $TOY unc_m_reads
}

test_other_layouts() {
	local pair
	for pair in perfmon:. linux:. linux:arch linux/x86:.; do
		rm -rf up
		new_remote up
		cp -rT "$ROOT/tests/events/${pair%:*}" "up/${pair#*:}"
		commit up
		fetch
		expect_code 0x151
	done
}

test_broken_tables_leave_the_old_ones() {
	start
	fetch -q
	snapshot "$tables" >before
	echo '[ { "EventName": ' >$ARCH/arm64/acme/core1/core.json
	commit up
	expect_status 2 fetch
	expect_grep "of $PWD/up: tools/perf/.*/core1/core.json: line .*nothing was changed" err
	rm -r "${ARCH:?}"/*/*/
	commit up
	expect_status 2 fetch
	expect_grep 'none of the tables' err
	rm -r up/tools
	commit up
	expect_status 2 fetch
	snapshot "$tables" | diff before -
}

test_nothing_outside_the_tables_is_read() {
	start
	echo '[ { "EventName": "outside", "EventCode": "1" } ]' >private.json
	ln -s "$PWD/private.json" $ARCH/x86/toy/link.json
	commit up
	expect_status 2 fetch
	expect_grep 'link.json: line 1' err
	rm $ARCH/x86/toy/link.json
	echo 'GenuineIntel-6-F9,v1,../../../..,core' >>$ARCH/x86/mapfile.csv
	commit up
	expect_status 2 fetch
	expect_grep 'the path leaves' err
}

test_a_kill_at_any_rename_leaves_whole_tables() {
	need_strace
	start
	fetch -q
	sed -i s/0x51/0x52/ $ARCH/x86/toy/core.json
	commit up
	local step=1
	until strace -o trace -e "inject=/^rename:signal=KILL:when=$step" pfetch events --remote up; do
		expect_grep 'killed by SIGKILL' trace
		expect_code 0x151
		step=$((step + 1))
	done
	expect_between 2 $step 100
	expect_code 0x152
}

test_tables_of_others_stay() {
	start
	mkdir -p "$tables"
	echo mine >"$tables/mapfile.csv"
	expect_status 2 fetch
	expect_grep 'in the way' err
	expect_eq "$(cat "$tables"/*)" mine
}

test_a_clone_of_linux_is_borrowed_from() {
	start
	ballast $ARCH/x86/toy/README
	commit up
	git clone -q --no-local up ~/linux
	expect_between 0 "$(kib_sent fetch)" 10
	rm -rf ~/linux
	expect_code 0x151
	expect_between 0 "$(kib_sent fetch)" 10
}

test_another_prefix() {
	start
	expect_status 0 fetch --prefix -p
	expect_grep "PERFPIPE_EVENTS=$PWD/-p/share/perfpipe/events" err
	XDG_DATA_DIRS=$PWD/-p/share expect_code 0x151
	[[ ! -e ~/.local ]]
}

run_tests
