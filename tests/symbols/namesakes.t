#!/usr/bin/env bash
# One name is one function, and it is the same name in the next build.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

setup() { need gcc g++ objdump readelf; }

# names_in FILE REGEX: the innermost functions at all its instructions, those that match.
names_in() {
	instructions "$1" --section=.text | frames_in "$1" | sed 's/.*;//' | grep -E "$2" |
		LC_ALL=C sort -u | paste -sd '|'
}

# write_overloads SPECIFIERS
write_overloads() {
	cat <<-EOF
		volatile int total;
		$1 void take(int n) { total += n; }
		$1 void take(const char *text) { total *= *text; }
		$1 void alone(int n) { total ^= n; }
		struct Box {
			$1 Box() { total--; }
			$1 int size() { return total + 1; }
			$1 int size() const { return total + 2; }
		};
		int main(int argc, char **argv)
		{
			Box box;
			take(argc), take(*argv), alone(argc);
			return box.size() + ((const Box &)box).size();
		}
	EOF
}

test_overloads_get_their_parameters_and_others_none() {
	local how compiler want='Box::Box|Box::size()|Box::size() const|alone|take(char const*)|take(int)'
	for compiler in g++ clang++; do
		command -v $compiler >/dev/null || continue
		for how in '__attribute__((noinline))' 'inline __attribute__((always_inline))'; do
			write_overloads "$how" >app.cc
			$compiler -O1 -g -o app app.cc
			expect_eq "$(names_in app 'take|alone|Box')" "$want"
		done
	done
}

test_static_functions_get_their_file() {
	local file
	mkdir x y
	for file in a b x/util y/util; do
		echo "static int step(int n) { return n + 1; } int call_${file//\//_}(void) { return step(1); }" >$file.c
	done
	echo 'int step(void) { return 0; } int main(void) { return step(); }' >main.c
	gcc -o app a.c b.c x/util.c y/util.c main.c
	expect_eq "$(names_in app step)" 'step|step (a.c)|step (b.c)|step (util.c)|step (util.c)#2'
	g++ -o app a.c b.c main.c
	expect_eq "$(names_in app step)" 'step()|step(int) (a.c)|step(int) (b.c)'
}

test_inlined_static_is_not_taken_for_another_files() {
	echo 'volatile int v; static int step(void) { return v++; } int a(void) { return step(); }' >a.c
	echo 'static int step(void) { return 0; } int main(void) { return step(); }' >main.c
	gcc -O2 -g -c a.c
	gcc -g -o app a.o main.c
	expect_eq "$(names_in app step)" 'step|step (a.c)'
}

test_statics_that_are_only_inlined() {
	local compiler file
	echo 'static inline void shared(volatile int *v) { *v *= 3; }' >common.h
	for file in a b; do
		echo "#include \"common.h\"
			static void step(volatile int *v) { ++*v; }
			void $file(volatile int *v) { step(v), shared(v); }" >$file.c
	done
	for compiler in gcc g++; do
		$compiler -O2 -g -shared -o lib.so a.c b.c
		expect_eq "$(names_in lib.so 'step|shared')" 'shared|step (a.c)|step (b.c)'
	done
}

test_inlined_functions_of_headers_and_of_split_units() {
	local flags file
	mkdir x y
	for file in one two; do
		echo "static inline void mix(volatile int *v) { *v *= sizeof \"$file\"; }" >$file.h
	done
	for file in x/util:one y/util:two other:two; do
		echo "#include \"../${file#*:}.h\"
			static void step(volatile int *v) { ++*v; }
			void ${file//[:\/]/_}(volatile int *v) { step(v), mix(v); }" >"${file%:*}.c"
	done
	for flags in -g '-g -gsplit-dwarf' '-g -flto'; do
		for file in x/util y/util other; do
			# shellcheck disable=SC2086
			gcc -O2 $flags -fno-ipa-icf -Ix -c -o $file.o $file.c
		done
		gcc -O2 -g -fno-ipa-icf -shared -o lib.so y/util.o x/util.o other.o
		expect_eq "$flags $(names_in lib.so 'step|mix')" \
			"$flags mix (one.h)|mix (two.h)|step (other.c)|step (util.c)|step (util.c)#2"
	done
}

test_overloads_of_a_header_that_different_files_inline() {
	echo 'inline void put(volatile int *v) { ++*v; } inline void put(volatile long *v) { --*v; }' >put.h
	echo 'void a(int *v) { put(v); }' >a.cc
	echo 'void b(long *v) { put(v); }' >b.cc
	g++ -O2 -g -include put.h -shared -o lib.so a.cc b.cc
	expect_eq "$(names_in lib.so put)" 'put(int volatile*)|put(long volatile*)'
}

test_inlined_static_is_not_taken_for_a_global() {
	echo 'volatile int v; static int step(void) { return v++; } int a(void) { return step(); }' >a.c
	echo 'int step(void) { return 0; }' >b.c
	gcc -O2 -g -shared -fPIC -o lib.so a.c b.c
	expect_eq "$(names_in lib.so step)" 'step|step (a.c)'
}

test_inlined_lambdas_keep_their_names_when_lines_move() {
	local first
	cat >app.cc <<-EOF
		volatile int total;
		int main()
		{
			auto add = [] { total += 3; };
			add();
			{
				auto multiply = [] { total *= 5; };
				multiply();
			}
		}
	EOF
	g++ -O2 -g -o app app.cc
	first=$(names_in app lambda)
	expect_eq "$first" 'main::{lambda#1}::operator()|main::{lambda#2}::operator()'
	sed -i '1a int added() { return total; }' app.cc
	g++ -O2 -g -o app app.cc
	expect_eq "$(names_in app lambda)" "$first"
}

test_closures_of_rust() {
	local flags
	need_rustc
	cat >app.rs <<-EOF
		use std::hint::black_box;
		fn main() {
			let add = |n: u32| black_box(n + 3);
			let shift = |n: u32| black_box(n << 5);
			black_box(add(black_box(1)) + shift(black_box(2)));
		}
	EOF
	for flags in '-g' '-g -O' '-C debuginfo=0'; do
		# shellcheck disable=SC2086
		rustc $flags -C prefer-dynamic app.rs
		[[ $(names_in app 'app::main::') =~ ^app::main::\{[^|]*\|app::main::\{[^|]*$ ]] ||
			fail "$flags: $(names_in app 'app::main')"
	done
}

run_tests
