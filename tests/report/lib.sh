# shellcheck shell=bash
# Made-up profiles, whose right answers can be worked out by eye.

now=0

# samples COUNT FRAMES [FIELD]...: of a millisecond each, a millisecond apart.
samples() {
	local i IFS=$'\t' fields=("${@:3}")
	[[ $* == *event=* ]] || fields+=(event=cpu-clock)
	[[ $* == *period=* ]] || fields+=(period=1000000)
	[[ $* == *dso* ]] || fields+=(dso=app)
	[[ $* == *comm=* ]] || fields+=(comm=app)
	for ((i = 0; i < $1; i++)); do
		printf 'sample\ttime=%d\tframes=%s\t%s\n' $((now += 1000000)) "$2" "${fields[*]}"
	done
}

# A hundred samples in two threads, one of which recurses.
profile() {
	local now=0
	printf 'run\tname=app\thost=one\tconfig.mode=fast\n'
	printf 'event\tname=cpu-clock\tfreq=1000\n'
	samples 50 'main;parse' pid=7 tid=7 src=parse.c:10
	samples 20 'main;parse;memcpy' 'dsos=app;app;libc.so.6' pid=7 tid=7 src=memcpy.S:5
	samples 5 'main' pid=7 tid=7 src=main.c:3
	samples 15 'main;walk;walk;walk' pid=7 tid=8 comm=worker src=walk.c:7
	samples 10 'main;walk;memcpy' 'dsos=app;app;libc.so.6' pid=7 tid=8 comm=worker src=memcpy.S:5
	printf 'count\tevent=user-time\tvalue=100000000\tunit=ns\n'
	printf 'end\tstatus=0\n'
}

# scattered COUNT: samples whose stacks part ways as they deepen, so that hardly two are alike.
scattered() {
	awk -v count="$1" 'BEGIN {
		for (i = 1; i <= count; i++) {
			stack = "main"
			for (level = 1; level < 20; level++)
				stack = stack ";f" int(rand() * (level < 12 ? 2 ^ level : 5000))
			printf "sample\ttime=%d000000\ttid=%d\tevent=cpu-clock\tperiod=1000000\tcomm=app\tdso=app\tframes=%s\n",
				i, i % 4, stack
		}
	}'
}

# columns NAME...: those of the TSV on standard input, with "|" for its line breaks.
columns() {
	awk -F '\t' -v names="$*" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; n = split(names, want, " "); next }
		{
			printf "%s", (NR > 2 ? "|" : "")
			for (i = 1; i <= n; i++)
				printf "%s%s", (i > 1 ? " " : ""), (want[i] in at ? $at[want[i]] : "?")
		}'
}

# xpath EXPRESSION FILE: of an SVG file, without regard to its namespace.
xpath() { sed 's/ xmlns="[^"]*"//' "$2" | xmllint --huge --xpath "$1" -; }

# As a stream spells it, and as it is but for the escape character.
# shellcheck disable=SC1003,SC2034
SPELT='-<script>x()</script>]]>|\t\x1b[2J*"&amp\x3b`\\' SHOWN='-<script>x()</script>]]>|\t\x1b[2J*"&amp;`\'

# Nine runs a side, in which checksum goes from 10 ms to 40.
slower() {
	local role rep
	for role in base:10 target:40; do
		for rep in {1..9}; do
			printf 'run\trole=%s\trep=%d\tbatch=%d\n' "${role%:*}" "$rep" "$rep"
			samples 30 'main;parse'
			samples "${role#*:}" 'main;checksum'
			printf 'metric\tname=time\tvalue=%d.%d\tunit=ms\nend\n' $((30 + ${role#*:})) "$rep"
		done
	done
}

# A comparison in which all that can have a name has that one.
awkward_runs() {
	local role count
	for role in base target; do
		printf 'run\trole=%s\tname=%s\thost=%s\n' $role "$SPELT" "$SPELT"
		[[ $role == base ]] && count=10 || count=100
		samples "$count" "main;$SPELT" "event=$SPELT" "comm=$SPELT" "dso=$SPELT" "src=$SPELT"
		printf 'metric\tname=%s\tvalue=%s\tunit=%s\nmark\tname=%s\n' "$SPELT" "$count" "$SPELT" "$SPELT"
		printf 'end\n'
	done
}
