#!/usr/bin/env bash
# The kernel and its modules: made-up ones, and the one that is running.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

ID=a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7

setup() {
	mkdir -p debug/$ID
	sed 's/ \[/\t[/' >debug/$ID/kallsyms-first <<-EOF
		0000000000000000 A fixed_percpu_data
		ffffffff81000000 T _stext
		ffffffff81000000 T startup
		ffffffff81000100 t __do_sys_read
		ffffffff81000100 T ksys_read
		ffffffff81000100 W weak_read
		ffffffff81000200 t helper
		ffffffff81000300 T _etext
		ffffffff81000400 D jiffies
		ffffffffc0000000 t disk_submit [my_disk]
		ffffffffc0000080 t disk_wait [my_disk]
		ffffffffa0000000 t net_poll [net]
	EOF
}

# boot NAME START [BUILD-ID]: begins a run.
boot() {
	records <<-EOF
		run  boot=$1
		map  pid=-1  start=$2  end=0xffffffff9f000000  offset=$2  prot=r-x  $(
		)path=[kernel.kallsyms]  buildid=${3:-$ID}  anchor=_stext
	EOF
}

# module PATH START [FIELD]
module() {
	records <<<"map  pid=-1  start=$2  end=$(printf %#x $(($2 + 4096)))  prot=r-x  path=$1${3:+  $3}"
}

# Ends a run with samples at these addresses.
samples() {
	printf 'sample\tpid=1\tmode=kernel\tip=%s\n' "$@"
	echo end
}

names() { pbuildid --debug-dir "$FIXTURE/debug" "$@" 2>err | field sample frames | xargs; }

test_functions_end_at_the_next_symbol() {
	{
		boot first 0xffffffff81000000
		samples 0xffffffff81000{000,0ff,100,1ff,2ff,300,404}
	} >in
	expect_eq "$(names in)" "startup startup ksys_read ksys_read helper $(
	)[kernel.kallsyms]+0x300 [kernel.kallsyms]+0x404"
}

test_static_functions_of_one_name_are_numbered() {
	mkdir -p debug/$ID
	sed 's/ \[/\t[/' >debug/$ID/kallsyms-twins <<-EOF
		ffffffff81000000 T _stext
		ffffffff81000100 t show
		ffffffff81000200 t store
		ffffffff81000300 t show
		ffffffff81000400 T store
		ffffffff81000500 T _etext
		ffffffffc0000000 t show [disk]
		ffffffffc0000080 t show [disk]
	EOF
	{
		boot twins 0xffffffff81000000
		module '[disk]' 0xffffffffc0000000
		samples 0xffffffff81000{3,1,2,4}00 0xffffffffc00000{0,8}0
	} >in
	expect_eq "$(pbuildid --debug-dir debug in | field sample frames | xargs)" \
		'show#2 show store#2 store show show#2'
}

test_functions_found_before_serve_only_their_own_addresses() {
	{
		boot first 0xffffffff81000000
		samples 0xffffffff81000{2ff,300,001,100,200,0ff,1ff,000,3ff}
	} >in
	expect_eq "$(names in)" "helper [kernel.kallsyms]+0x300 startup ksys_read helper startup $(
	)ksys_read startup [kernel.kallsyms]+0x3ff"
}

test_another_boot_moves_the_kernel_but_not_its_modules() {
	{
		boot first 0xffffffff81000000
		module /lib/modules/my-disk.ko.xz 0xffffffffc0000000
		module '[net]' 0xffffffffa0000000
		samples 0xffffffff81000210 0xffffffffc0000090 0xffffffffa0000010
		boot second 0xffffffff92000000
		module '[my_disk]' 0xffffffffc0000000
		samples 0xffffffff92000210 0xffffffffc0000090
	} >in
	expect_eq "$(names in)" 'helper disk_wait net_poll helper [my_disk]+0x90'
}

test_another_kernel_gets_neither_these_symbols_nor_the_running_ones() {
	{
		boot first 0xffffffff81000000 "${ID//7/8}"
		samples 0xffffffff81000210
	} >in
	expect_eq "$(names in)" '[kernel.kallsyms]+0x210'
	expect_grep 'no symbols for the recorded kernel.*--pack' err
}

test_hidden_addresses_get_one_message() {
	samples 0xffffffff81000210 0xffffffff81000110 >in
	expect_eq "$(names in)" '[unknown] [unknown]'
	expect_eq "$(grep -c kptr_restrict err) $(wc -l <err)" '1 1'
}

test_vmlinux_gives_inlined_functions() {
	local shift
	need_x86
	need gcc nm objdump readelf
	mkdir files
	gcc -O2 -g -fno-pie -mcmodel=kernel -nostdlib -static -Wl,-e,main,--build-id \
		-Wl,-Ttext-segment=0xffffffff81000000,--defsym=_stext=complain \
		-o files/vmlinux "$PROGRAMS"/inlined*.c
	shift=0x3000000
	{
		boot any "$(printf %#x $((0x$(address_of files/vmlinux _stext) + shift)))" \
			"$(id_of files/vmlinux)"
		# shellcheck disable=SC2046
		samples $(instructions files/vmlinux --disassemble=local |
			while read -r addr; do printf '%#x\n' $((0x$addr + shift)); done)
	} >in
	pbuildid --lines --debug-dir files in >out
	expect_grep 'inlined.h:1[12].frames=local;upper;middle;innermost' out
	refute_grep 'sym=\[' out
}

test_module_file_is_relocated() {
	need_x86
	need gcc objdump readelf
	mkdir files
	gcc -O2 -g -fno-pie -mcmodel=kernel -fno-reorder-functions -fno-reorder-blocks-and-partition \
		-nostdlib -r -Wl,--build-id -o files/demo.ko "$PROGRAMS"/inlined*.c
	{
		boot second 0xffffffff81000000
		module /lib/modules/demo.ko 0xffffffffc0400000 "buildid=$(id_of files/demo.ko)"
		# shellcheck disable=SC2046
		samples $(instructions files/demo.ko --disassemble=complain |
			while read -r addr; do printf '%#x\n' $((0x$addr + 0xffffffffc0400000)); done)
	} >in
	pbuildid --lines --debug-dir files in >out
	expect_grep 'dso=\[demo\].*inlined.h:1[12].frames=complain;innermost' out
	expect_eq "$(field sample frames out | cut -d ';' -f 1 | uniq)" complain
}

# More addresses than are looked up singly, so both ways of reading the list are checked.
test_running_kernel_agrees_with_proc() {
	need_kernel_addresses
	pcapture -q -g fp --text -o raw -- dd if=/dev/zero of=/dev/null bs=1M count=500 status=none
	grep -E '^run|path=\[kernel.kallsyms' raw >in
	expect_grep anchor in
	sed -n '/ _stext$/,/ _etext$/p' /proc/kallsyms | uniq -u -w 16 |
		awk '$2 ~ /[tT]/ && $3 !~ /^_R|^_[se]text|\.llvm\./ && NR % 3 == 0 { print $1, $3 }' >theirs
	# shellcheck disable=SC2046
	samples $(sed 's/ .*//; s/^/0x/' theirs) >>in
	pbuildid --no-inline in | field sample sym | sed 's/#[0-9]*$//' | diff - <(cut -d ' ' -f 2 theirs)
}

test_stack_joins_the_kernel_to_the_program() {
	need_kernel_addresses
	pcapture -q -- dd if=/dev/zero of=/dev/null bs=1M count=4000 status=none | pbuildid -q >named
	expect_grep 'frames=[^[:space:]]*__libc_start_main;[^[:space:]]*read;[^[:space:]]*vfs_read;' named
}

run_tests
