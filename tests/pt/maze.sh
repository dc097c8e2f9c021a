# shellcheck shell=bash
# For tests that write their traces by hand, through programs/maze.s.

KERNEL_BASE=0xffffffff81000000

setup() {
	need_x86
	need cc nm
	cc -nostdlib -static -no-pie "$HERE/programs/maze.s" -o maze
	cc -nostdlib -static -no-pie -Wa,--defsym,TWIN=1 "$HERE/programs/maze.s" -o twin
	cc -nostdlib -static -no-pie -Wl,-Ttext=$KERNEL_BASE "$HERE/programs/maze.s" -o vmlinux

	# Labels of the kernel start with k; it runs 16 MiB from where it was linked.
	nm maze | awk '$2 ~ /[tT]/ { sub(/^0*/, "0x", $1); print $1, $3 }' >labels
	nm vmlinux | awk '$2 ~ /[tT]/ { sub(/^ffffffff81/, "0xffffffff82", $1); print $1, "k" $3 }' \
		>>labels
}

# aux FIELDS PACKET...: the packets are those of packets-tool, with labels for addresses.
aux() {
	local words
	read -ra words <<<"$(awk -v text="${*:2}" '{ address[$2] = $1 } END {
		for (i = 1; i <= (n = split(text, word, " ")); i++)
			printf "%s ", split(word[i], part, ":") == 2 && part[2] in address ? \
				part[1] ":" address[part[2]] : word[i]
	}' "$FIXTURE/labels")"
	echo "aux  $1  data=$("$BUILD/tests/pt/packets-tool" "${words[@]}")"
}

# map PID [PROGRAM [TIME]]
map() {
	echo "map  ${3:+time=$3  }pid=$1  start=0x401000  end=0x402000  offset=0x1000" \
		" path=$FIXTURE/${2:-maze}"
}

kernel_map() {
	echo "map  pid=-1  start=0xffffffff82000000  end=0xffffffff83000000" \
		" offset=0xffffffff82000000  path=[kernel.kallsyms]  file=$FIXTURE/vmlinux" \
		" anchor=_start"
}

# turn CPU PID TID START END
turn() {
	echo "switch  time=$4  cpu=$1  pid=$2  tid=$3  dir=in"
	echo "switch  time=$5  cpu=$1  pid=$2  tid=$3  dir=out"
}

# trace PACKET...: writes the file `stream`, for thread 7. INFO adds to its auxinfo.
trace() {
	{
		echo "auxinfo  format=intel_pt  scope=thread  timemult=1  ${INFO-}"
		map 7
		kernel_map
		aux 'pid=7  tid=7' "$@"
	} | records >stream
}

# show FIELDS [OPTION]...: those fields of what `stream` decodes to, on one line, with labels.
# A record is its values joined by ":", and a gap is [REASON@ADDRESS].
show() {
	pdecode -q "${@:2}" stream | awk -F '\t' -v keys="$1" '
		function named(list, n, item, i, text) {
			for (i = 1; i <= (n = split(list, item, ";")); i++)
				text = text (i > 1 ? ";" : "") (item[i] in label ? label[item[i]] : item[i])
			return text
		}
		NR == FNR { split($0, pair, " "); label[pair[1]] = pair[2]; next }
		$1 ~ /^(insn|branch|call|return|sample|gap)$/ {
			split("", value)
			value["record"] = $1
			for (i = 2; i <= NF; i++)
				value[substr($i, 1, index($i, "=") - 1)] = substr($i, index($i, "=") + 1)
			text = ""
			for (i = 1; i <= (n = split(keys, key, ",")); i++)
				if (key[i] in value)
					text = text (text == "" ? "" : ":") named(value[key[i]])
			if ($1 == "gap")
				text = "[" value["reason"] ("ip" in value ? "@" named(value["ip"]) : "") "]"
			line = line (line == "" ? "" : " ") text
		}
		END { print line }' "$FIXTURE/labels" -
}

# spaced WORD...: for a line that is too long to quote.
spaced() { echo "$*"; }

# expect_path WANT [OPTION]...
expect_path() { expect_eq "$(show ip --insns "${@:2}")" "$1"; }
