#!/usr/bin/env bash
# pbuildid --list, --add, --gc and --pack.
# shellcheck source=tests/elf/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	local i
	need gcc readelf objcopy
	for i in 1 2 3 4; do
		build "app$i" "f$i" "0x0$i$(hex 19)"
		truncate -s 100K "app$i"
	done
}

# The first byte of each ID in the cache.
cached() { find "$(cache)" -name executable -printf '%P\n' | cut -c1-2 | sort | xargs; }

test_list() {
	cp "$FIXTURE/app1" $'tab\there'
	expect_eq "$(pbuildid --list $'tab\there' "$FIXTURE/app2")" \
		"$(id_of "$FIXTURE/app1")	tab\\there"$'\n'"$(id_of "$FIXTURE/app2")	$FIXTURE/app2"
	records >stream <<-EOF
		map  pid=1  start=0x1  end=0x2  path=/a  buildid=aa
		map  pid=2  start=0x1  end=0x2  path=/a  buildid=aa
		map  pid=2  start=0x2  end=0x3  path=//anon
		map  pid=2  start=0x3  end=0x4  path=/a  buildid=bb
	EOF
	expect_eq "$(pdecode -b stream | gzip | pbuildid --list)" $'aa\t/a\nbb\t/a'
	expect_eq "$(pbuildid --list "$FIXTURE" | wc -l)" 4
}

test_list_of_a_file_without_id_is_negative() {
	build app f none
	expect_status 1 pbuildid --list app "$FIXTURE/app1"
	expect_grep 'app: no build ID' err
	expect_grep app1 out
	expect_status 2 pbuildid --list missing
}

test_layout_is_debuginfods_and_private() {
	local id
	cp "$FIXTURE/app1" app
	id=$(id_of app)
	split_debug app app.debug
	pbuildid --add app app.debug
	cmp app "$(cache)/$id/executable"
	cmp app.debug "$(cache)/$id/debuginfo"
	expect_eq "$(stat -c %a "$(cache)/$id" "$(cache)/$id/executable" | xargs)" '700 600'
	need debuginfod-find
	cp -r "$(cache)" copy
	DEBUGINFOD_CACHE_PATH=copy DEBUGINFOD_URLS=file://$PWD/none debuginfod-find debuginfo "$id" |
		xargs cmp app.debug
}

test_copy_survives_a_rewrite_in_place() {
	cp "$FIXTURE/app1" app
	pbuildid --add app
	cat "$FIXTURE/app2" >app
	cmp "$FIXTURE/app1" "$(cache)"/01*/executable
}

test_stripped_copy_does_not_replace_the_original() {
	strip -o stripped "$FIXTURE/app1"
	pbuildid --add stripped "$FIXTURE/app1" stripped
	cmp "$FIXTURE/app1" "$(cache)"/01*/executable
}

test_damaged_entry_is_replaced() {
	pbuildid --add "$FIXTURE/app1"
	truncate -s 0 "$(cache)"/01*/executable
	pbuildid --add "$FIXTURE/app1"
	cmp "$FIXTURE/app1" "$(cache)"/01*/executable
}

test_longest_unused_goes_first() {
	export PERFPIPE_CACHE_SIZE=350K
	pbuildid --add "$FIXTURE"/app[123]
	touch -d '3 days ago' "$(cache)"/01*/executable
	touch -d '2 days ago' "$(cache)"/02*/executable
	sample_in "$FIXTURE/app1" f1 /gone "buildid=$(id_of "$FIXTURE/app1")" >stream
	expect_sym f1 stream
	pbuildid --add "$FIXTURE/app4"
	expect_eq "$(cached)" '01 03 04'
}

test_gc() {
	pbuildid --add "$FIXTURE"/app[12]
	mkdir -p "$(cache)/events" outside
	touch "$(cache)/events/table" outside/file
	ln -s "$PWD/outside" "$(cache)/abcd"
	touch -d yesterday "$(cache)"/01*/executable "$(echo "$(cache)"/02*)/.tmp-old"
	expect_status 0 pbuildid --gc
	expect_grep 'removed 0 .*kept 2' err
	expect_eq "$(find "$(cache)" -name '.tmp-*')" ''
	pbuildid --gc 100K
	expect_eq "$(cached)" 02
	pbuildid --gc 0
	expect_eq "$(cached)" ''
	ls "$(cache)/events/table" outside/file
	expect_status 2 pbuildid --gc lots
}

test_limits() {
	expect_status 2 env PERFPIPE_CACHE_SIZE=50K pbuildid --add "$FIXTURE/app1"
	expect_grep 'larger than the whole cache' err
	expect_status 2 env PERFPIPE_CACHE_SIZE=big pbuildid --add "$FIXTURE/app1"
	expect_grep 'not a size' err
}

test_parallel_adding_trimming_and_reading() {
	local i pids=()
	for i in 1 2 3 4; do
		sample_in "$FIXTURE/app$i" "f$i" /gone "buildid=$(id_of "$FIXTURE/app$i")" >"stream$i"
		for _ in {1..15}; do
			PERFPIPE_CACHE_SIZE=200K pbuildid --add "$FIXTURE"/app*
			pbuildid "stream$i" | field sample sym >>"names$i"
			pbuildid --gc 0
		done 2>"log$i" &
		pids+=($!)
	done
	for i in 1 2 3 4; do
		wait "${pids[i - 1]}" || fail "$(cat "log$i")"
		expect_eq "$(grep -cE "^(f$i|gone\+0x[0-9a-f]+)\$" "names$i")" 15
	done
	expect_eq "$(find "$(cache)" -name '.tmp-*')" ''
}

test_version_1_is_read() {
	mkdir -p "$(cache)"
	cp -r "$HERE"/cache-v1/perfpipe/. "$(cache)"
	find "$(cache)" -name '*.base64' -exec sh -c 'base64 -d "$1" >"${1%.*}"; rm "$1"' - {} \;
	pbuildid --lines "$HERE/cache-v1/stream" >named
	expect_eq "$(field sample sym named | xargs)" 'with_id without_id kernel_function'
	expect_grep 'src=[^	]*tiny.c:2' named
	expect_status 0 pbuildid --gc
	expect_grep 'kept 3' err
}

test_later_version_is_left_alone() {
	pbuildid --add "$FIXTURE/app1"
	echo 2 >"$(cache)/version"
	expect_status 2 pbuildid --add "$FIXTURE/app2"
	expect_grep 'version 2' err
	expect_status 2 pbuildid --gc 0
	expect_eq "$(cached)" 01
}

test_pack_has_debug_files_dwz_and_jit_symbols() {
	local id
	need dwz
	id=$(hex 60)
	build app packed "0x$id"
	build twin twin
	dwz -m common.debug app twin
	sample_in app packed "$PWD/app" "buildid=$id" >stream
	records >>stream <<-EOF
		map  pid=1  start=0x9000  end=0xa000  prot=rwx  path=//anon
		sample  pid=1  tid=1  ip=0x9004
		map  pid=2  start=0x1000  end=0x2000  prot=r-x  path=$PWD/twin  buildid=$(id_of twin)
	EOF
	split_debug app app.debug
	objcopy --add-gnu-debuglink=app.debug app
	mkdir jit
	echo '9000 10 jitted' >jit/perf-1.map
	pbuildid --pack --debug-dir jit -o pack.tar.gz stream
	expect_eq "$(tar tf pack.tar.gz | xargs)" \
		"$id/executable $id/debuginfo $(id_of common.debug)/debuginfo perf-1.map"

	pbuildid --lines --debug-dir jit stream >before
	expect_eq "$(field sample sym before | xargs)" 'packed jitted'
	rm -r app app.debug common.debug jit
	mkdir there
	tar xf pack.tar.gz -C there
	pbuildid --lines --debug-dir there stream | diff before -
}

test_pack_has_split_dwarf() {
	mkdir obj
	echo 'static inline __attribute__((always_inline)) int inner(volatile int *p) { return *p; }
		int outer(volatile int *p) { return inner(p); }
		int main(void) { return 0; }' >split.c
	gcc -O1 -g -gsplit-dwarf -c split.c -o obj/split.o
	gcc -no-pie -Wl,--build-id obj/split.o -o app
	sample_in app outer "$PWD/app" "buildid=$(id_of app)" >stream
	expect_sym inner stream
	mkdir there
	pbuildid --pack stream | tar x -C there
	pbuildid --add stream
	rm -r app obj
	expect_sym inner stream
	pbuildid --gc 0
	expect_eq "$(find "$(cache)" -mindepth 1 -type d)" ''
	expect_sym inner --debug-dir there stream
}

test_pack_says_what_is_missing() {
	sample_in "$FIXTURE/app1" f1 /gone/app buildid=abcd >stream
	expect_status 0 pbuildid --pack -o pack.tar stream
	expect_grep '/gone/app: no such file' err
}

test_pack_refuses_a_terminal() {
	need script
	expect_status 2 on_terminal "pbuildid --pack '$FIXTURE/app1'"
	expect_grep terminal out
}

test_what_can_be_made_anew_goes_first() {
	build app right
	pbuildid --add app
	touch -d 'last week' "$(cache)/$(id_of app)/executable"
	head -c 100K /dev/zero >"$(cache)/$(id_of app)/inflated-0123456789abcdef"
	pbuildid --gc 100K
	expect_eq "$(ls "$(cache)/$(id_of app)")" executable
}

test_a_rebuild_with_a_fixed_id_passes_for_no_other() {
	build app right 0x0123456789abcdef
	sample_in app right "$PWD/app" buildid=0123456789abcdef >stream
	pbuildid --add app
	touch -d '1 minute ago' "$(cache)/0123456789abcdef/executable"
	strip app
	expect_sym right stream
	build app wrong 0x0123456789abcdef -O0
	expect_unnamed stream
	expect_grep 'app: it has the build ID of an earlier build with other code' err
	expect_status 2 pbuildid --add app
	expect_grep 'link with --build-id=sha1' err
}

run_tests
