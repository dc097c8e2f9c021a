# shellcheck shell=bash
# Programs for trace-tool. Single-stepping one takes a second, so its path is kept beside it.

TRACE=$BUILD/tests/pt/trace-tool

# stepped NAME COMPILER ARGUMENT...: makes NAME a link to the program.
stepped() {
	local made status=0
	need_x86
	need "$2"
	once build_and_step "${@:2}" || status=$?
	[[ $status != 3 ]] || skip 'may not single-step'
	expect_eq $status 0
	ln -s "$made/program" "$1"
	ln -s "$made/program.path" "$1.path"
}

build_and_step() { "$@" -o program && "$TRACE" --no-truth --save-path ./program >/dev/null; }
