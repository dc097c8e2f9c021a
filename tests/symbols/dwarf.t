#!/usr/bin/env bash
# Inlined functions and lines at every instruction, as addr2line has them, however they are stored.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_x86
	need gcc addr2line objcopy objdump readelf
}

# build FILE [FLAG]...
build() {
	compile_once "$1" "${COMPILER:-gcc}" -O2 -g "${@:2}" -Wl,--build-id "$PROGRAMS"/inlined{,-more}.c
}

# The same, with its objects and their .dwo files in this directory.
build_here() {
	local unit
	for unit in inlined inlined-more; do
		"${COMPILER:-gcc}" -O2 -g "${@:2}" -c -o "$unit.o" "$PROGRAMS/$unit.c"
	done
	"${COMPILER:-gcc}" "${@:2}" -Wl,--build-id -o "$1" inlined.o inlined-more.o
}

# Prints "FRAMES FILE:LINE" for each address on standard input.
by_addr2line() {
	"${ADDR2LINE:-addr2line}" -afi -e "$1" | awk '
		function flush() { if (frames) print frames, (src ~ /:[1-9]/ ? src : "") }
		/^0x/ { flush(); frames = src = ""; next }
		{ frames = $0 (frames ? ";" frames : ""); getline; if (!src) src = $1 }
		END { flush() }' | sed 's/\.cold//'
}

# learn FILE: the right answers for our own functions there.
learn() {
	local function
	for function in main main.cold local local.cold complain; do
		instructions "$1" "--disassemble=$function"
	done >addresses
	by_addr2line "$1" <addresses >theirs
	expect_grep '^local;upper;middle;innermost .*/inlined\.h:1[12]$' theirs
}

# answers FILE [PBUILDID-OPTION]...
answers() {
	samples_in "$1" <addresses | pbuildid --lines "${@:2}" | grep ^sample |
		pdecode --fields frames,src | grep -v ^frames | sed 's/\.cold//; s/\t/ /'
}

expect_as_learnt() { answers "$@" | diff - theirs; }

expect_no_inlines() {
	answers "$@" 2>err >ours
	expect_grep '^local ' ours
	refute_grep ';' ours
}

test_dwarf_2_to_5() {
	local version
	for version in 2 3 4 5; do
		build app -gdwarf-$version
		learn app
		expect_as_learnt app
	done
}

test_every_frame_has_its_line() {
	build app
	learn app
	addr2line -ai -e app <addresses | sed 's/ (disc.*//' | awk '
		/^0x/ { if (NR > 1) print srcs; srcs = ""; next }
		{ srcs = $0 (srcs ? ";" srcs : "") }
		END { print srcs }' >theirs
	samples_in app <addresses | pbuildid --lines | field sample srcs | diff - theirs
}

test_64_bit_dwarf() {
	build app
	learn app
	build app -gdwarf64
	expect_as_learnt app
}

test_clang_with_and_without_aranges() {
	local flags
	need clang llvm-addr2line
	for flags in -gdwarf-4 -gdwarf-5 '-gdwarf-5 -gdwarf-aranges -ffunction-sections'; do
		# shellcheck disable=SC2086
		COMPILER=clang build app $flags
		ADDR2LINE=llvm-addr2line learn app
		expect_as_learnt app
	done
}

test_units_of_two_compilers() {
	need clang llvm-addr2line
	gcc -O2 -g -c "$PROGRAMS/inlined-more.c"
	clang -O2 -g -c "$PROGRAMS/inlined.c"
	gcc -o app inlined.o inlined-more.o
	ADDR2LINE=llvm-addr2line learn app
	expect_as_learnt app
}

test_link_time_optimization() {
	need llvm-addr2line
	build app -flto -O2 -g
	ADDR2LINE=llvm-addr2line learn app
	expect_as_learnt app
}

test_32_bits() {
	need_32_bits
	build app -m32
	learn app
	expect_as_learnt app
}

test_no_inline_keeps_the_line() {
	build app
	learn app
	sed -i 's/;[^ ]*//' theirs
	expect_as_learnt app --no-inline
}

test_compressed_sections() {
	local method
	build app
	learn app
	for method in zlib-gabi zlib-gnu zstd; do
		objcopy --compress-debug-sections=$method app packed || skip "objcopy has no $method"
		expect_between 1 "$(wc -c <packed)" $(($(wc -c <app) - 1))
		expect_as_learnt packed
	done
}

test_separate_file_by_link_and_by_build_id() {
	local id
	build app
	learn app
	id=$(id_of app)
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	expect_as_learnt app
	mkdir -p "debug/.build-id/${id:0:2}"
	mv app.debug "debug/.build-id/${id:0:2}/${id:2}.debug"
	expect_as_learnt app --debug-dir debug
}

test_debug_file_of_another_build_is_not_used() {
	build other -O1
	objcopy --only-keep-debug other app.debug
	build app
	learn app
	objcopy --strip-debug --add-gnu-debuglink=app.debug app
	expect_no_inlines app
}

test_functions_that_only_dwarf_names() {
	build app
	learn app
	objcopy --strip-all --keep-section='.debug*' app
	readelf -SW app >sections
	refute_grep symtab sections
	expect_as_learnt app
}

test_dwz() {
	local version
	need dwz
	for version in 4 5; do
		build app -gdwarf-$version
		build twin -gdwarf-$version -O1
		learn app
		dwz -m common.debug -M "$PWD/common.debug" app twin
		expect_as_learnt app
	done
}

test_dwz_file_of_another_build_is_not_used() {
	need dwz
	build app
	learn app
	cp app twin
	dwz -m common.debug -M "$PWD/common.debug" app twin
	build other -Dinnermost=wrongmost
	cp other twin
	dwz -m common.debug -M "$PWD/common.debug" other twin
	answers app >ours 2>err
	expect_grep '^local' ours
	refute_grep wrongmost ours
	expect_grep 'app may lack inlined.*common.debug: its build ID is' err
	rm common.debug
	answers app >ours 2>err
	expect_grep 'app may lack inlined.*common.debug: no such file' err
}

test_supplementary_file_of_dwarf_5() {
	need dwz
	build app
	learn app
	cp app twin
	dwz -5 -m common.debug -M "$PWD/common.debug" app twin || skip 'this dwz has no -5'
	expect_as_learnt app
	pbuildid --add app
	rm common.debug
	expect_as_learnt app
}

test_split_dwarf() {
	local version
	for version in 4 5; do
		build app -gdwarf-$version
		learn app
		build_here app -gdwarf-$version -gsplit-dwarf
		expect_as_learnt app
		rm ./*.dwo
		expect_no_inlines app
		expect_grep '\.dwo is missing' err
	done
}

test_split_dwarf_of_clang() {
	need clang llvm-addr2line
	COMPILER=clang build app
	ADDR2LINE=llvm-addr2line learn app
	COMPILER=clang build_here app -gsplit-dwarf
	expect_as_learnt app
}

test_packages_of_split_dwarf() {
	need clang llvm-addr2line llvm-dwp dwp
	build app -gdwarf-4
	learn app
	build_here app -gdwarf-4 -gsplit-dwarf
	dwp -o app.dwp ./*.dwo
	rm ./*.dwo
	expect_as_learnt app

	COMPILER=clang build app -ffunction-sections
	ADDR2LINE=llvm-addr2line learn app
	COMPILER=clang build_here app -ffunction-sections -gsplit-dwarf
	llvm-dwp -o app.dwp ./*.dwo
	rm ./*.dwo
	expect_as_learnt app
	pbuildid --add app
	rm app.dwp
	expect_as_learnt app
}

test_split_dwarf_is_kept_whatever_its_name() {
	build app
	learn app
	mkdir objects
	gcc -O2 -g -gsplit-dwarf -c -o "$PWD/objects/a.o" "$PROGRAMS/inlined.c"
	gcc -O2 -g -gsplit-dwarf -c -o "../work/objects/b.o" "$PROGRAMS/inlined-more.c"
	gcc -o app objects/[ab].o
	pbuildid --add app
	rm -r objects
	expect_as_learnt app
}

test_lines_of_discarded_code_are_nobodys() {
	local linker
	{
		echo 'volatile int total;'
		echo "void unused(void) { $(printf 'total += %d; ' {1..1500}) }"
		echo 'int main(void) { return total++; }'
	} >app.c
	for linker in bfd gold lld; do
		command -v ld.$linker >/dev/null || continue
		gcc -O1 -g -ffunction-sections -Wl,--gc-sections -fuse-ld=$linker -o app app.c
		instructions app --disassemble=main >addresses
		expect_eq "$(answers app | sort -u)" "main $PWD/app.c:3"
	done
}

test_damage_is_reported() {
	local section
	build whole
	learn whole
	for section in info abbrev line; do
		printf '\377%.0s' {1..200} >junk
		objcopy --update-section .debug_$section=junk whole app
		answers app >ours 2>err
		expect_grep '^local' ours
		expect_grep 'app may lack inlined functions and lines' err
	done
}

test_c_library() {
	local libc id debug entry
	need llvm-addr2line
	libc=$(gcc -print-file-name=libc.so.6) id=$(id_of "$libc")
	debug=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[[ -e $debug ]] || skip 'libc has no debug file'
	instructions "$libc" --disassemble=malloc >addresses
	instructions "$libc" --disassemble=getaddrinfo >>addresses

	# The outermost function goes by its public alias here, and paths are spelt differently.
	simplify() { sed -E 's/^[^; ]*//; s/__GI_+|\b_+//g; s| .*/| |'; }
	ADDR2LINE=llvm-addr2line by_addr2line "$debug" <addresses | simplify >theirs
	expect_grep '^;.*;' theirs
	answers "$libc" | simplify | diff - theirs
	compgen -G "$XDG_CACHE_HOME/perfpipe/$id/inflated-*" >/dev/null
	answers "$libc" | simplify | diff - theirs

	for entry in "$XDG_CACHE_HOME/perfpipe/$id"/inflated-*; do
		cp "$entry" sound
		dd if=/dev/zero of="$entry" bs=4K seek=1 count=200 conv=notrunc status=none
		answers "$libc" | simplify | diff - theirs
		cmp sound "$entry"
	done
}

run_tests
