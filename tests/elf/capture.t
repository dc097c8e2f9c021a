#!/usr/bin/env bash
# A real capture keeps its names, whatever becomes of the files.
# shellcheck source=tests/elf/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need gcc readelf
	need_perf_events
}

expect_only_right() {
	expect_sym right "$@"
	refute_grep wrong syms
}

test_rebuilt_or_deleted_with_ids_of_each_length() {
	local id
	warm_cache
	for id in "0x$(hex 8)" md5 sha1 "0x$(hex 32)" none; do
		build app right "$id"
		pcapture --text -o stream -- ./app
		expect_eq "$(grep "path=$PWD/app	" stream | field map buildid | uniq)" "$(id_of app)"
		build rebuilt wrong
		cat rebuilt >app
		expect_only_right stream
		rm app
		expect_only_right stream
	done
}

test_debug_file_beside_the_program_is_kept_too() {
	local id
	for id in sha1 none; do
		build app right $id
		split_debug app app.debug
		objcopy --add-gnu-debuglink=app.debug app
		pcapture --text -o stream -- ./app
		rm app app.debug
		expect_only_right stream
	done
}

# shellcheck disable=SC2094 # it waits for the first name
test_overwritten_while_it_is_being_named() {
	build app right
	build rebuilt wrong md5
	{
		sample_in app main "$PWD/app" "buildid=$(id_of app)"
		wait_for grep -qs sym=main named
		cp rebuilt app
		printf 'sample\tpid=1\tip=0x%s\n' "$(address_of rebuilt wrong)"
	} | pbuildid --text >named
	expect_eq "$(field sample sym named | xargs)" 'main right'
}

test_damaged_copy_is_not_used_and_is_made_anew() {
	local copy
	need_permission annotate-files 'this file system keeps no checksums'
	build app right
	pcapture -o stream -- ./app
	copy=$(cache)/$(id_of app)/executable
	spoil() { printf wrong | dd of="$copy" bs=1 conv=notrunc status=none seek="$1"; }
	spoil "$(grep -abo right "$copy" | tail -1 | cut -d : -f 1)"
	pcapture -o stream -- ./app
	cmp app "$copy"
	spoil "$(grep -abo right "$copy" | tail -1 | cut -d : -f 1)"
	rm app
	expect_unnamed stream
	expect_grep 'was damaged' err
}

test_deleted_before_the_capture_ends() {
	build app right
	pcapture --text -o stream -- sh -c './app; rm app'
	expect_only_right stream
}

test_process_in_other_namespaces_gets_its_own_file() {
	local id
	need_namespaces
	mkdir box
	for id in sha1 none; do
		build box/app wrong $id
		build inner right $id
		pcapture --text -o stream -- unshare -mpf sh -c \
			'mount -t tmpfs none box && cp inner box/app && box/app'
		rm inner
		expect_only_right stream

		rm -r "$(cache)"
		pbuildid stream | field sample sym >syms
		refute_grep 'right|wrong' syms
	done
}

test_parallel_captures_share_a_cold_cache() {
	local i pids=()
	build app right
	for i in 1 2 3 4; do
		pcapture --text -o "stream$i" -- ./app 2>"log$i" &
		pids+=($!)
	done
	for i in 1 2 3 4; do
		wait "${pids[i - 1]}"
		refute_grep cache "log$i"
	done
	cmp app "$(cache)/$(id_of app)/executable"
	rm app
	for i in 1 2 3 4; do
		expect_only_right "stream$i"
	done
}

test_capture_goes_on_without_a_cache() {
	build app right
	touch blocked
	XDG_CACHE_HOME=$PWD/blocked expect_status 0 pcapture --text -o stream -- ./app
	expect_grep blocked err
	expect_only_right stream
	rm -rf "$(cache)"
	PERFPIPE_CACHE_SIZE=0 pcapture --text -o stream -- ./app
	[[ ! -e $(cache) ]]
}

capture_kernel() {
	need_kernel_addresses
	pcapture -g fp --text -o stream -- dd if=/dev/zero of=/dev/null bs=1M count=2000 status=none
	pbuildid stream >before
	expect_grep $'sym=\\w+\tdso=\\[kernel.kallsyms\\]' before
}

# As after a reboot, or elsewhere: the running kernel is no longer the one in the stream.
disguise_kernel() {
	local id boot
	id=$(grep -F 'path=[kernel.kallsyms]' stream | field map buildid)
	boot=$(field run boot stream)
	sed -i "s/$id/$(hex 20)/; s/$boot/earlier/" stream before
	mv "$1/$id" "$1/$(hex 20)"
	mv "$1/$(hex 20)/kallsyms-$boot" "$1/$(hex 20)/kallsyms-earlier"
}

test_kernel_symbols_outlast_the_boot() {
	capture_kernel
	disguise_kernel "$(cache)"
	pbuildid stream | diff before -
}

test_pack_has_the_kernel_and_the_vdso() {
	capture_kernel
	rm -r "$(cache)"
	mkdir there
	pbuildid --pack stream | tar x -C there
	test -s "there/$(grep -F 'path=[vdso]' stream | field map buildid | uniq)/executable"
	disguise_kernel there
	pbuildid --debug-dir there stream | diff before -
}

run_tests
