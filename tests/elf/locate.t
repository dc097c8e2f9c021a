#!/usr/bin/env bash
# Which file pbuildid takes for a map, and which it will not.
# shellcheck source=tests/elf/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need gcc readelf objcopy
	build app right
	build other wrong
	sample_in app right /gone/app "buildid=$(id_of app)" >stream
}

# put FILE PLACE
put() { install -D "$1" "$2"; }

test_ids_of_any_length() {
	local bytes id
	for bytes in 1 8 16 20 32 64 200; do
		id=$(hex $bytes)
		build app right "0x$id"
		sample_in app right "$PWD/app" "buildid=$id" >stream
		expect_eq "$(pbuildid --list app)" "$id	app"
		pbuildid --add app
		rm app
		expect_sym right stream
	done
}

test_perfs_field_matches_as_padding_and_as_prefix() {
	local bytes field
	for bytes in 8 16 32; do
		build app right "0x$(hex $bytes)"
		field=$(printf '%-40.40s' "$(hex $bytes)" | tr ' ' 0)
		sample_in app right "$PWD/app" "buildid=$field" >exact
		sample_in app right "$PWD/app" "buildid=$field  inexact=1" >inexact
		expect_unnamed exact
		expect_sym right inexact
		pbuildid --add app
		rm app
		expect_unnamed exact
		expect_sym right inexact
	done
}

test_every_place_is_searched_and_checked() {
	local id place
	id=$(id_of "$FIXTURE/app")
	for place in "d/$id/executable" "d/.build-id/${id:0:2}/${id:2}" d/app d/gone/app \
		root/gone/app "$(cache)/$id/executable" \
		"$XDG_CACHE_HOME/debuginfod_client/$id/executable" \
		"$HOME/.debug/.build-id/${id:0:2}/${id:2}/elf"; do
		mkdir -p d root
		put "$FIXTURE/other" "$place"
		expect_unnamed --debug-dir d --sysroot root "$FIXTURE/stream"
		put "$FIXTURE/app" "$place"
		expect_sym right --debug-dir d --sysroot root "$FIXTURE/stream"
		rm -r "$place" d root "$HOME"/.debug 2>/dev/null || true
	done
}

test_perfs_own_cache() {
	need perf
	cp "$FIXTURE/app" app
	perf buildid-cache --add app
	rm app
	expect_sym right "$FIXTURE/stream"
}

test_another_build_is_refused_with_both_ids() {
	put "$FIXTURE/other" root/gone/app
	expect_unnamed --sysroot root "$FIXTURE/stream"
	expect_grep "$(id_of "$FIXTURE/other").*$(id_of "$FIXTURE/app")" err
}

test_debug_files_by_build_id() {
	local id place
	id=$(id_of "$FIXTURE/app")
	put "$FIXTURE/app" root/gone/app
	split_debug root/gone/app app.debug
	mkdir d
	for place in "d/$id/debuginfo" "d/.build-id/${id:0:2}/${id:2}.debug" d/app.debug \
		"root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" \
		"$XDG_CACHE_HOME/debuginfod_client/$id/debuginfo"; do
		expect_unnamed --debug-dir d --sysroot root "$FIXTURE/stream"
		put app.debug "$place"
		expect_sym right --debug-dir d --sysroot root "$FIXTURE/stream"
		rm "$place"
	done
}

test_debuglink_without_build_id_goes_by_checksum() {
	build app right none
	cp app whole
	split_debug app .debug/app.dbg
	objcopy --add-gnu-debuglink=.debug/app.dbg app
	sample_in whole right "$PWD/app" "$(inode_fields app)" >stream
	expect_sym right stream
	echo >>.debug/app.dbg
	expect_unnamed stream
}

test_file_without_id_goes_by_inode_size_and_time() {
	build app right none
	sample_in app right "$PWD/app" "$(inode_fields app)" >stream
	expect_sym right stream

	build rebuilt wrong none
	cat rebuilt >app
	touch -d tomorrow app
	expect_unnamed stream
	expect_grep 'not the file that was mapped' err
}

test_file_without_id_is_cached_under_its_inode() {
	build app right none
	sample_in app right "$PWD/app" "$(inode_fields app)" >stream
	pbuildid --add stream
	build app wrong none
	expect_sym right stream
}

test_paths_that_are_not_files() {
	local path
	mkfifo fifo
	head -c 3000 "$FIXTURE/app" >short
	for path in "$PWD/fifo" /dev/zero "$PWD" "$PWD/short" "$HERE/lib.sh"; do
		sample_in "$FIXTURE/app" right "$path" "buildid=$(id_of "$FIXTURE/app")" >stream
		expect_unnamed stream
	done
}

test_build_id_cannot_lead_out_of_a_directory() {
	put "$FIXTURE/app" outside/executable
	mkdir d
	sample_in "$FIXTURE/app" right /gone/app buildid=../outside >stream
	expect_unnamed --debug-dir d stream
	pbuildid --pack --debug-dir d -o pack.tar stream
	expect_eq "$(tar tf pack.tar)" ''
}

test_missing_directory_is_trouble() {
	expect_status 2 pbuildid --debug-dir nowhere "$FIXTURE/stream"
	expect_grep 'debug-dir nowhere: No such file' err
}

test_very_many_missing_files_cost_few_system_calls_and_hide_none() {
	local id
	need strace
	[[ ! $SANITIZED ]] || skip 'cannot trace a sanitized build'
	id=$(id_of "$FIXTURE/app")
	put "$FIXTURE/app" "places/.build-id/${id:0:2}/${id:2}.debug"
	awk 'BEGIN { for (i = 1; i <= 6000; i++)
		printf "map\tpid=1\tstart=0x1000\tend=0x2000\tpath=/gone/%d\tbuildid=%040d\n" \
			"sample\tpid=1\tip=0x1000\n", i, i }' | cat - "$FIXTURE/stream" >stream
	expect_sym right --debug-dir places stream
	expect_grep '100% of records .* in files such as /gone/1: no such file' err
	strace -f --seccomp-bpf -e trace=%file -P "places/6000" -P places/1 -o calls \
		pbuildid -q --debug-dir places -o named stream
	expect_grep places/1 calls
	refute_grep places/6000 calls
}

run_tests
