#!/usr/bin/env bash
# Names for generated code.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

anonymous() { records <<<"map  pid=$1  start=0x1000  end=0x9000  prot=rwx  path=//anon"; }

names() { pbuildid "$@" 2>err | field sample sym | paste -sd '|'; }

# The files that the captured processes left in /tmp.
remove_maps() { field comm pid named | sed 's|.*|/tmp/perf-&.map|' | xargs rm -f; }

test_records_follow_reuse_and_exec() {
	{
		anonymous 1
		anonymous 2
		records <<-EOF
			jit  pid=1  addr=0x1000  len=256  name=old
			sample  pid=1  ip=0x1010
			sample  pid=2  ip=0x1010
			jit  pid=1  addr=0x1008  len=16  name=new; better
			sample  pid=1  ip=0x1010
			sample  pid=1  ip=0x1018
			sample  pid=1  ip=0x1100
			comm  pid=1  tid=1  name=other  exec=1
		EOF
		anonymous 1
		records <<<'sample  pid=1  ip=0x1010'
	} >in
	expect_eq "$(names in)" 'old|[anon]+0x10|new; better|old|[anon]+0x100|[anon]+0x10'
	expect_grep 'generated code.*perf-PID.map' err
	pbuildid -q in >out
	expect_grep 'frames=new\\x3b better' out
}

test_map_file_as_runtimes_write_it() {
	mkdir maps
	printf '1000 10 plain\r\n0x0000000000002000 0x10 int A.b(int, long)\n%b' \
		'not a line\n3000 0 empty\n4000 10 first\n4000 10 second\n5000 10 unfinished' \
		>maps/perf-7.map
	{
		anonymous 7
		printf 'sample\tpid=7\tip=%s\n' 0x{1,2,3,4,5}000
	} >in
	expect_eq "$(names --debug-dir maps in)" \
		'plain|int A.b(int, long)|[anon]+0x2000|second|unfinished'
	expect_grep 'several names for one address' err
}

test_tmp_is_only_for_processes_of_this_boot() {
	local map=/tmp/perf-$BASHPID.map
	{
		anonymous $BASHPID
		printf 'sample\tpid=%s\tip=0x1000\nend\n' $BASHPID
	} >body
	echo '1000 10 here' >"$map"
	names body >got
	records <<<'run  boot=another' | cat - body | names >>got
	records <<<"run  scope=command  started=$(($(date +%s) + 100))000000000" |
		cat - body | names >>got
	rm "$map"
	expect_eq "$(xargs <got)" 'here [anon]+0x0 [anon]+0x0'
}

test_node() {
	need_x86
	need node
	cat >work.js <<-EOF
		function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
		while (process.cpuUsage().user < 400000) fib(20);
	EOF
	capture -- node --perf-basic-prof work.js
	remove_maps
	pbuildid -q raw | presult report -q -f folded >stacks
	expect_grep ';node::Start;.*\*fib [^;]*work.js[^;]*;[^;]*\*fib ' stacks
}

test_java() {
	need_x86
	need java javac
	cat >Work.java <<-EOF
		class Work {
			static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
			public static void main(String[] args) { for (int i = 0; i < 30; i++) fib(32); }
		}
	EOF
	javac Work.java
	set -- java -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions -XX:+PreserveFramePointer
	"$@" -XX:+PrintFlagsFinal -version >flags 2>&1
	grep -q DumpPerfMapAtExit flags || skip 'this java writes no map'
	capture -- "$@" -XX:+DumpPerfMapAtExit Work
	remove_maps
	expect_grep 'frames=.*Work.fib[^;]*;[^;]*Work.fib' named
}

run_tests
