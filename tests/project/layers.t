#!/usr/bin/env bash
# The check of the source's shape finds what it is there to find.
. tests/harness/test.sh

# source_file PATH LINE...
source_file() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >"$1"
}

finds() {
	need python3
	expect_status 1 "$ROOT/tests/harness/layers" "$PWD"
	expect_grep "$1" err
}

test_a_folder_that_looks_down_or_sideways() {
	source_file lib/stream/record.h
	source_file lib/table/sheet.h
	source_file lib/base/bad.c '#include "stream/record.h"'
	source_file lib/stats/bad.c '#include "table/sheet.h"'
	finds 'bad.c: lib/base may not use stream'
	finds 'bad.c: lib/stats may not use table'
}

test_a_cycle_through_a_subfolder() {
	source_file lib/events/a.h
	source_file lib/events/a.c '#include "events/tables/b.h"'
	source_file lib/events/tables/b.h
	source_file lib/events/tables/c.c '#include "events/a.h"'
	finds 'lib/events: a cycle'
}

test_a_cycle_of_calls_behind_a_shared_header() {
	source_file lib/events/internal.h 'void ping(void);' 'void pong(void);'
	source_file lib/events/a.c '#include "events/internal.h"' 'void ping(void)' '{' '	pong();' '}'
	source_file lib/events/b.c '#include "events/internal.h"' 'void pong(void)' '{' '	ping();' '}'
	finds 'a cycle: .*a.c uses pong\(\)'
}

test_a_function_that_nothing_calls() {
	source_file lib/base/a.h '/* See idle(). */' 'int idle(void);'
	source_file lib/base/a.c 'int idle(void)' '{' '	return 0;' '}'
	finds 'a.c:1: nothing calls idle'
}

test_a_struct_name_that_is_taken() {
	source_file lib/base/a.h 'struct view {' '};'
	source_file lib/model/b.c 'struct view {' '};'
	finds 'struct view is defined again'
}

test_a_library_that_exits_or_keeps_state() {
	source_file lib/base/bad.c 'static int calls;' 'static void f(void)' '{' '	exit(1);' '}'
	finds 'bad.c:1: pass state explicitly'
	finds 'bad.c:4: lib/ neither exits nor prints'
}

run_tests
