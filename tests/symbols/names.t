#!/usr/bin/env bash
# Which name an address gets, and which fields a record.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_x86
	need gcc nm objcopy objdump readelf
	compile_once app gcc -O1 -pthread "$PROGRAMS/calls.c"
}

# at FUNCTION [OFFSET]: where samples_in puts that place of the fixture.
at() { printf '%#x' $((0x50000000 + 0x$(address_of "$FIXTURE/app" "$1") + ${2:-0})); }

# Copies records to follow the fixture's map.
with_map() {
	samples_in "$FIXTURE/app" </dev/null
	records
}

test_aliases_labels_nesting_and_gaps() {
	local start
	gcc -nostdlib -static -o shapes "$PROGRAMS/shapes.s"
	start=$((0x$(address_of shapes _start)))
	expect_eq "$(seq $start $((start + 11)) | xargs printf '%x\n' | frames_in shapes | xargs)" \
		"_start _start shapes+0x1002 public public enclosing enclosing inner enclosing $(
		)unsized unsized unique"
}

test_public_aliases_of_the_c_library() {
	local libc name names='malloc free puts write read qsort clock_gettime pthread_mutex_lock'
	libc=$(gcc -print-file-name=libc.so.6)
	nm -D "$libc" >exports
	for name in $names; do
		awk -v name="$name@@" 'index($3, name) == 1 { print $1 }' exports
	done >addresses
	expect_eq "$(frames_in "$libc" --no-inline <addresses | xargs)" "$names"
}

test_stripped_file_gives_offsets_and_a_remedy() {
	compile_once app gcc -O1 -no-pie -rdynamic -pthread "$PROGRAMS/calls.c"
	address_of app main >addresses
	address_of app hot >>addresses
	strip app
	samples_in app <addresses >in
	expect_status 0 pbuildid in
	expect_eq "$(field sample sym out | xargs)" \
		"main app+$(printf %#x $((0x$(tail -n 1 addresses) - 0x400000)))"
	expect_grep '50% .*app is stripped.*pfetch debuginfo' err
	expect_status 0 pbuildid -q in
	[[ ! -s err ]]
}

test_unnamed_function_goes_by_its_start() {
	cp "$FIXTURE/app" app
	instructions app --disassemble=hot >addresses
	strip app
	expect_between 10 "$(wc -l <addresses)" 1000
	expect_eq "$(frames_in app <addresses | uniq)" "app+0x$(head -n 1 addresses)"
}

test_export_without_a_size_ends_where_its_code_does() {
	cat >lib.s <<-'EOF'
		.globl copy
		.type copy, @function
		copy:	test %rdi, %rdi
			jnz 1f
			ret
		1:	dec %rdi
			ret
		private: inc %rdi
			ret
	EOF
	gcc -shared -nostdlib -o lib.so lib.s
	instructions lib.so >addresses
	strip lib.so
	expect_eq "$(frames_in lib.so <addresses | sed 's/+.*//' | uniq -c | xargs)" '5 copy 2 lib.so'
}

test_stubs_of_every_linker() {
	local linker flags
	for linker in bfd gold lld mold; do
		command -v ld.$linker >/dev/null || continue
		for flags in -Wl,-z,lazy -Wl,-z,now -fcf-protection=full; do
			gcc -fuse-ld=$linker $flags -o app -xc - <<<'int puts(const char *), getpid(void);
				int (*address)(void);
				int main(void) { address = getpid; return puts("") + getpid(); }'
			objdump -d --disassemble=main app | awk '/call/ { print $(NF - 1) }' >addresses
			expect_eq "$linker $(frames_in app <addresses | xargs)" "$linker puts@plt getpid@plt"
		done
	done
}

test_text_that_moved_to_huge_pages() {
	local hot file
	hot=$((0x200000 + 0x$(address_of "$FIXTURE/app" hot)))
	file="offset=0x0  prot=r-x  path=$FIXTURE/app  buildid=$(id_of "$FIXTURE/app")"
	records <<-EOF | pbuildid -q >out
		map  pid=1  start=0x200000  end=0x500000  $file
		map  pid=1  start=0x200000  end=0x400000  prot=r-x  path=//anon
		sample  pid=1  ip=$hot
		map  pid=1  start=0x200000  end=0x210000  prot=r-x  path=//anon
		sample  pid=1  ip=$hot
	EOF
	expect_eq "$(field sample dso out | xargs)" 'app [anon]'
}

test_remarks_put_the_worst_file_first() {
	records >in <<-EOF
		map  pid=1  start=0x1000  end=0x2000  offset=0x0  prot=r-x  path=/gone/little
		map  pid=1  start=0x2000  end=0x3000  offset=0x0  prot=r-x  path=/gone/much
		map  pid=1  start=0x3000  end=0x4000  offset=0x0  prot=r-x  path=/gone/start
		sample  pid=1  ip=0x1001
		sample  pid=1  ip=0x2001  stack=0x3001;0x2001
		sample  pid=1  ip=0x2002  stack=0x1005;0x2002
		sample  pid=1  ip=0x9000
	EOF
	expect_status 0 pbuildid in
	expect_eq "$(field sample frames out | xargs)" \
		'little+0x1 start+0x0;much+0x1 little+0x4;much+0x2 [unknown]'
	expect_eq "$(grep -oE '[0-9]+%|/gone/[a-z]*' err | xargs)" '50% /gone/much 25% /gone/little'
}

test_minidebuginfo() {
	need xz
	cp "$FIXTURE/app" app
	address_of app hot >addresses
	objcopy --only-keep-debug app mini
	objcopy --strip-all -K hot mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz app
	expect_eq "$(frames_in app <addresses)" hot
}

test_debug_file_alone_is_enough() {
	local start size
	mkdir debug
	objcopy --only-keep-debug "$FIXTURE/app" debug/app.debug
	read -r start size < <(readelf -lW "$FIXTURE/app" | awk '/LOAD.* E / { print $3, $6 }')
	records >in <<-EOF
		map  pid=1  start=$((0x50000000 + start))  end=$((0x50000000 + start + (size + 4095 & ~4095)))  $(
		)offset=$start  prot=r-x  path=/gone/app  buildid=$(id_of "$FIXTURE/app")
		sample  pid=1  ip=$(at hot)
	EOF
	expect_eq "$(pbuildid --debug-dir debug in | field sample sym)" hot
}

expect_stubs_as_objdump() {
	compile_once app gcc -O1 -pthread "$@" "$PROGRAMS/calls.c"
	objdump -d app | sed -En 's/^0*([0-9a-f]+) <(\w+@plt)>:/\1 \2/p' >theirs
	expect_grep qsort@plt theirs
	cut -d ' ' -f 1 theirs | frames_in app | diff - <(cut -d ' ' -f 2 theirs)
}

test_plt_stubs() {
	expect_stubs_as_objdump -pie
	expect_stubs_as_objdump -no-pie -Wl,-z,now
	expect_stubs_as_objdump -fcf-protection -Wl,-z,ibtplt
}

test_plt_stubs_of_lld() {
	need ld.lld
	expect_stubs_as_objdump -fuse-ld=lld
}

test_plt_stubs_of_32_bits() {
	need_32_bits
	expect_stubs_as_objdump -m32
	expect_stubs_as_objdump -m32 -fno-pie -no-pie
	expect_stubs_as_objdump -m32 -Wl,-z,now
}

test_cxx() {
	local compiler
	for compiler in g++ clang++; do
		need $compiler
		compile_once app $compiler -O1 -g "$PROGRAMS/names.cc"
		instructions app | frames_in app | grep ^shapes | sed 's/ \[clone.*\]//' | sort -u >ours
		diff - ours <<-EOF
			shapes::(anonymous namespace)::hidden
			shapes::(anonymous namespace)::hidden;shapes::(anonymous namespace)::Helper::touch
			shapes::Grid<long, 3>::Grid
			shapes::Grid<long, 3>::operator()
			shapes::Grid<long, 3>::operator();shapes::Grid<long, 3>::cell
		EOF
	done
}

# Whatever compiler is here, both of Rust's manglings.
test_rust_manglings() {
	cat >names.s <<-'EOF'
		.globl _start
		_start:
		"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE":
		_RNvNtCs1234_7mycrate3foo3bar = . + 1
		_RINvCs1234_7mycrate4swapmE.llvm.99 = . + 2
		_Znonsense = . + 3
		.long 0
	EOF
	gcc -nostdlib -static -o app names.s
	objcopy -N _start app
	expect_eq "$(printf '40100%d\n' 0 1 2 3 | frames_in app | xargs)" \
		'core::ptr::drop_in_place<u8> mycrate::foo::bar mycrate::swap::<u32> _Znonsense'
}

test_rust() {
	need_rustc
	compile_once app rustc -O -g -C prefer-dynamic "$PROGRAMS/names.rs"
	instructions app | frames_in app | sort -u >ours
	expect_grep '^<names::shapes::Square as names::shapes::Area>::area;names::shapes::squared' ours
	expect_grep '^names::main$' ours
	refute_grep '::h[0-9a-f]{16}|_ZN|_R[A-Z]' ours
}

test_fields_of_a_sample() {
	with_map >in <<-EOF
		comm  pid=1  tid=1  name=app
		sample  pid=1  tid=1  ip=$(at hot)  stack=$(at main 9);$(at outer 5);$(at hot)  x.mine=1
		x.other  ip=$(at hot)
	EOF
	pbuildid in | tail -n 2 | diff - <(records <<-EOF
		sample  pid=1  tid=1  ip=$(at hot)  stack=$(at main 9);$(at outer 5);$(at hot)  comm=app  $(
		)sym=hot  dso=app  frames=main;outer;hot  dsos=app;app;app  x.mine=1
		x.other  ip=$(at hot)
	EOF
	)
}

test_return_address_belongs_to_the_call_before_it() {
	with_map >in <<<"sample  pid=1  ip=$(at outer)  stack=$(at outer);$(at outer)"
	expect_eq "$(pbuildid in | field sample frames)" 'hot;outer'
}

test_targets_and_traced_records() {
	with_map >in <<-EOF
		call  pid=1  tid=1  ip=$(at outer)  target=$(at hot)
		branch  pid=1  tid=1  ip=$(at hot)  target=0x1
		insn  pid=1  tid=1  ip=$(at main)
	EOF
	expect_eq "$(pbuildid in | grep -oP 'sym=\K\S+' | xargs)" \
		'outer hot hot [unknown] main'
}

test_fork_exec_and_maps_over_maps() {
	with_map >in <<-EOF
		fork  pid=2  tid=2  ppid=1  ptid=1
		fork  pid=3  tid=3  ppid=1  ptid=1
		sample  pid=1  tid=1  ip=$(at outer)
		map  pid=1  start=$(at outer)  end=$(at outer 1)  offset=0x7000  prot=r-x  path=/gone
		comm  pid=3  tid=3  name=new  exec=1
		sample  pid=1  tid=1  ip=$(at outer)
		sample  pid=1  tid=1  ip=$(at outer 1)
		sample  pid=2  tid=2  ip=$(at outer)
		sample  pid=3  tid=3  ip=$(at outer)
		run
		sample  pid=2  tid=2  ip=$(at outer)
		end
	EOF
	expect_eq "$(pbuildid -q in | field sample sym | xargs)" \
		'outer gone+0x7000 outer outer [unknown] [unknown]'
}

test_second_pass_fills_in_and_loses_nothing() {
	cp "$FIXTURE/app" app
	address_of app hot | samples_in app >raw
	pbuildid raw >named
	pbuildid named | diff - named
	mkdir elsewhere
	mv app elsewhere
	pbuildid named | diff - named
	pbuildid -q raw >unnamed
	expect_grep 'sym=app\+0x' unnamed
	pbuildid --debug-dir elsewhere unnamed | diff - named
}

test_binary_gives_the_same_names() {
	instructions "$FIXTURE/app" | samples_in "$FIXTURE/app" >raw
	pdecode -b raw | pbuildid -q -b >binary
	expect_eq "$(head -c 1 binary | od -An -tx1)" ' f5'
	pdecode --text binary | diff - <(pbuildid -q raw)
}

test_cut_stream_is_named_and_is_trouble() {
	{
		echo run
		address_of "$FIXTURE/app" hot | samples_in "$FIXTURE/app"
	} >in
	expect_status 2 pbuildid in
	expect_grep sym=hot out
	expect_grep 'cut short' err
}

test_damaged_files_give_fewer_names() {
	local size at
	gcc -O2 -g -o whole "$PROGRAMS"/inlined*.c
	size=$(wc -c <whole)
	cp whole app
	instructions app | samples_in app >in
	for ((at = 100; at < size; at += size / 25)); do
		head -c $at whole >app
		expect_status 0 pbuildid --lines in
		cp whole app
		head -c 300 /dev/zero | tr '\0' '\377' | dd of=app bs=1 seek=$at conv=notrunc status=none
		expect_status 0 pbuildid --lines in
	done
}

test_each_file_is_opened_once() {
	local pid
	need_strace
	address_of "$FIXTURE/app" hot | samples_in "$FIXTURE/app" >one
	echo 'map  pid=1  start=0x1000  end=0x2000  prot=r-x  path=/never/sampled' | records >>one
	for pid in {1..50}; do
		sed "s/id=1\t/id=$pid\t/g" one
	done >many
	strace -o one.log -e trace=%file pbuildid one >/dev/null
	strace -o many.log -e trace=%file pbuildid many >out
	expect_eq "$(grep -c sym=hot out) $(grep -c /app many.log)" "50 $(grep -c /app one.log)"
	refute_grep never many.log
}

run_tests
