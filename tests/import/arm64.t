#!/usr/bin/env bash
# An arm64 capture, named on any machine. `make check-arm64` does the same with real ones.
. tests/harness/test.sh

SP=$((0xffffc0de0000)) SIGNATURE=$((0x5a << 48))

setup() {
	need clang ld.lld llvm-nm llvm-objdump python3
	clang --target=aarch64-linux-gnu -nostdlib -fuse-ld=lld -shared -Wl,-Bsymbolic,--build-id \
		-Wl,-z,noseparate-code,--no-rosegment,--eh-frame-hdr -o app "$HERE/programs/arm64.S"
}

at() { echo $((0x10000 + 0x$(llvm-nm "$FIXTURE/app" | awk -v name="$1" '$3 == name { print $1 }'))); }
hex() { printf '0x%x\n' "$@" | paste -sd ';'; }

# stream FIELD...: with one sample.
stream() {
	records <<-EOF
		run  arch=aarch64
		map  pid=1  start=0x10000  end=0x20000  offset=0x0  prot=r-x  path=$FIXTURE/app
		sample  pid=1  tid=1  event=cycles  mode=user  $*
		end
	EOF
}

frames() { stream "$@" | pbuildid | tee named | field sample frames; }

# unwound PC LR FP WORD...: the words are the stack's.
unwound() {
	local copy
	copy=$(python3 -c 'import base64, sys
print(base64.b64encode(b"".join(int(w).to_bytes(8, "little") for w in sys.argv[1:])).decode())' "${@:4}")
	frames "ip=$(hex "$1")  regmask=0x1e0000000  regs=$(hex "$3" "$2" $SP "$1")  ustack=$copy"
	refute_grep truncated named
}

outers_frame() { echo 0 $(($(at after_start) | SIGNATURE)) 0 0 0 0; }

# shellcheck disable=SC2046 # a word each
test_a_leaf_returns_by_the_link_register_to_a_signed_frame() {
	expect_eq "$(unwound "$(at at_leaf)" "$(at after_outer)" $SP $(outers_frame))" '_start;outer;leaf'
}

# shellcheck disable=SC2046
test_code_without_cfi_leaves_the_stack_pointer_unknown() {
	expect_eq "$(unwound "$(at at_bare)" 0 $SP $((SP + 32)) "$(at after_outer)" 0 0 $(outers_frame))" \
		'_start;outer;bare'
}

# shellcheck disable=SC2046
test_a_signal_that_interrupts_a_leaf() {
	local below=$((SP + 8 * 72))
	expect_eq "$(unwound "$(at at_leaf)" "$(at sigreturn)" 0 $(seq 68) \
		$below "$(at after_outer)" $below "$(at at_leaf)" $(outers_frame))" \
		'_start;outer;leaf;sigreturn;leaf'
}

# walked LR ADDRESS...
walked() { frames "ip=$(hex "${@: -1}")  stack=$(hex "${@:2}")  regmask=0x40000000  regs=$(hex "$1")"; }

test_the_link_register_completes_a_walk_by_frame_pointer() {
	local start outer
	start=$(at after_start) outer=$(at after_outer)
	expect_eq "$(walked "$outer" "$start" "$(at at_leaf)")" '_start;outer;leaf'
	refute_grep regs= named
	expect_eq "$(walked $((start | SIGNATURE)) "$(at at_prologue)")" '_start;outer'
	expect_eq "$(walked "$start" "$start" $((outer - 4)))" '_start;outer'
	expect_eq "$(walked "$outer" "$start" "$outer")" '_start;outer'
}

test_a_stub_is_named_after_its_callee() {
	local stub
	stub=$(llvm-objdump -d "$FIXTURE/app" | awk '/<imported@plt>:/ { print $1 }')
	expect_eq "$(walked "$(at after_outer)" $((0x10004 + 0x$stub)))" 'outer;imported@plt'
}

test_annotation() {
	stream "ip=$(hex "$(at after_outer)")" | pdecode --annotate outer >listing
	expect_grep 'paciasp$' listing
	expect_grep 'stp x29, x30, \[sp, #-0x30\]!' listing
	expect_grep 'bl .*leaf' listing
	expect_grep '100.*cbz x0, .*L1' listing
}

run_tests
