#!/usr/bin/env bash
# What a capture keeps, so that samples get their names when the files have gone.
# shellcheck source=tests/capture/common.sh
. "$(dirname "$0")/common.sh"

cached() { compgen -G "$XDG_CACHE_HOME/perfpipe/$1" >/dev/null; }
buildid_of() { grep -F "path=$1" "$2" | field map buildid | sort -u; }

test_build_ids_have_their_true_length() {
	need readelf
	local style
	for style in 0x0123456789abcdef md5 sha1 "0x$(printf '%064d' 7)"; do
		build_workload app "-Wl,--build-id=$style"
		pcapture --text -o raw -- ./app burn 30
		expect_eq "$(buildid_of "$PWD/app" raw)" "$(readelf -n app | awk '/Build ID/ { print $3 }')"
	done
}

test_file_without_build_id() {
	build_workload app -Wl,--build-id=none
	pcapture --text -o raw -- ./app burn 100
	grep -F "path=$PWD/app" raw >map
	expect_eq "$(field map ino map) $(field map size map) $(field map mtime map)" \
		"$(stat -c '%i %s %.9Y' app | tr -d .)"
	rm app
	expect_between 80 "$(share hot raw)" 100
}

test_file_deleted_while_it_runs() {
	cp "$FIXTURE/workload" app
	pcapture --text -o raw -- ./app unlink app burn 300
	expect_between 80 "$(share hot raw)" 100
}

test_file_deleted_before_attaching() {
	need_ordinary_user
	cp "$FIXTURE/workload" app
	# shellcheck disable=SC2016
	as_nobody bash -o pipefail -ec './app unlink app announce ready burn 60000 & trap "kill $!" EXIT
		until [ -e ready ]; do sleep 0.02; done
		pcapture -p $! -d 0.3 | pbuildid >named'
	expect_grep $'sym=hot\tdso=app\t' named
}

test_file_rebuilt_between_runs() {
	build_workload one -DHOT=first
	build_workload two -DHOT=second
	pcapture --text -o raw -- sh -c 'cp one app; ./app burn 200; rm app; cp two app; ./app burn 200; rm app'
	rm one two
	expect_between 20 "$(share first raw)" 80
	expect_between 20 "$(share second raw)" 80
}

test_process_in_another_namespace_gets_its_own_file() {
	need_namespaces
	mkdir dir
	build_workload dir/app -DHOT=outside -Wl,--build-id=none
	build_workload inner -DHOT=inside -Wl,--build-id=none
	pcapture --text -o raw -- unshare -mpf sh -c \
		'mount -t tmpfs none dir; mv inner dir/app; exec dir/app burn 300'
	expect_between 80 "$(share inside raw)" 100
}

test_only_sampled_files_are_saved() {
	pcapture --text -o raw -e page-faults -c 1000000 -- "$FIXTURE/workload"
	! cached '*/executable' || fail 'the cache is not empty'
	pcapture --text -o raw -- "$FIXTURE/workload" burn 50
	cmp "$FIXTURE/workload" "$XDG_CACHE_HOME/perfpipe/$(buildid_of "$FIXTURE/workload" raw)/executable"
	cached "$(buildid_of '[vdso]' raw)/executable"
}

test_kernel_symbols_are_saved() {
	need_root
	pcapture --text -o raw -- "$FIXTURE/workload" memory 200
	grep -q 'pid=-1' raw || skip 'the kernel hides its addresses'
	cached "$(buildid_of '[kernel.kallsyms]' raw)/kallsyms-$(field run boot raw)"
}

test_unusable_cache_is_one_remark() {
	touch file
	XDG_CACHE_HOME=$PWD/file expect_status 0 pcapture -- "$FIXTURE/workload" burn 50
	expect_eq "$(grep -c 'not saved to the cache' err)" 1
}

test_hidden_kernel_addresses_are_one_remark() {
	need_namespaces
	echo '0000000000000000 T _text' >kallsyms
	expect_status 0 unshare -m sh -c "mount --bind kallsyms /proc/kallsyms
		pcapture -r 2 -- $FIXTURE/workload memory 40"
	expect_eq "$(grep -c kptr_restrict err)" 1
	refute_grep 'pid=-1' out
}

expect_both_jit_names() {
	# A map has no times, so on a busy machine the second name begins late.
	expect_eq "$(pbuildid "$1" | field sample sym | grep ' code$' | uniq | xargs)" 'first code second code'
	expect_between 20 "$(share 'first code' "$1")" 90
	expect_between 10 "$(share 'second code' "$1")" 80
}

test_jit_address_used_twice() {
	need_x86
	pcapture --text -o raw -- "$FIXTURE/workload" jit 150
	rm "/tmp/perf-$(field comm pid raw | uniq).map"
	expect_both_jit_names raw
	expect_time_order raw
}

test_jit_in_a_container() {
	need_x86
	need_namespaces
	pcapture --text -o raw -- unshare -mpf sh -c \
		'mount -t tmpfs none /tmp; exec /proc/self/fd/3 jit 150' 3<"$FIXTURE/workload"
	expect_both_jit_names raw
}

test_file_overwritten_before_it_is_seen_lends_no_names() {
	build_workload app -DHOT=first -Wl,--build-id=none
	build_workload two -DHOT=second -Wl,--build-id=none
	mkfifo go
	pcapture --text -o raw -- sh -c ': >ready; read -r _ <go; ./app burn 50; cp two app; : >copied' &
	wait_for test -e ready
	kill -STOP $!
	echo >go
	wait_for test -e copied
	kill -CONT $!
	wait $!
	expect_status 0 pbuildid raw
	refute_grep 'sym=second' out
	expect_grep 'app: not the file that was mapped' err
}

test_two_builds_with_one_fixed_id() {
	build_workload app -DHOT=first -Wl,--build-id=0x0123456789abcdef
	pcapture --text -o old -- ./app burn 50
	touch -d '1 minute ago' "$XDG_CACHE_HOME/perfpipe/0123456789abcdef/executable"
	build_workload app -DHOT=second -O0 -Wl,--build-id=0x0123456789abcdef
	expect_status 0 pcapture --text -o new -- ./app burn 50
	expect_grep 'not saved to the cache: .*link with --build-id=sha1' err
	expect_status 0 pbuildid new
	expect_grep 'sym=second' out
	expect_status 0 pbuildid old
	refute_grep 'sym=second' out
}

run_tests
