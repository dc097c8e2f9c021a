#!/usr/bin/env bash
. tests/harness/test.sh

test_text_survives_binary() {
	records >in <<-'EOF'
		pstream  version=1
		run  name=app  config.CC=gcc -O2
		sample  time=52  pid=7  stack=0x1;0xabc  frames=a\x3bb;c  x.list=a\x3bb;c
		x.mine  what=ever
		end  status=0
	EOF
	pdecode -b in | pdecode | cmp - in
}

run_tests
