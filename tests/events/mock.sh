# shellcheck shell=bash
# Made-up machines, to go with the made-up tables in linux/ and perfmon/.

export TOY=GenuineIntel-6-F0-4 TOY_HYBRID=GenuineIntel-6-F1-2 TOY_AMD=AuthenticAMD-99-31-0
export XDG_DATA_DIRS=/nonexistent
unset PERFPIPE_EVENTS

# mock_pmu SYSFS NAME TYPE [FILE=TEXT]...
mock_pmu() {
	local dir=$1/bus/event_source/devices/$2 file
	mkdir -p "$dir/format" "$dir/events"
	echo "$3" >"$dir/type"
	for file in "${@:4}"; do
		echo "${file#*=}" >"$dir/${file%%=*}"
	done
}

mock_intel_core() {
	mock_pmu "$@" format/{event=config:0-7,umask=config:8-15,edge=config:18,any=config:21} \
		format/{inv=config:23,cmask=config:24-31,offcore_rsp=config1:0-63} \
		format/{ldlat=config1:0-15,frontend=config1:0-23} events/instructions=event=0xc0 \
		events/mem-loads=event=0xcd,umask=0x1,ldlat=3
}

# Makes the directories toy and hybrid.
mock_machines() {
	local box
	mock_intel_core toy cpu 4
	for box in 0 1 10; do
		mock_pmu toy uncore_imc_$box $((20 + box)) cpumask=0,28 format/event=config:0-7,21 \
			format/{umask=config:8-15,thresh=config:24-31} events/cas.unit=MiB \
			events/cas=event=0x04,umask=0x03 events/cas.scale=6.103515625e-5
	done
	mock_pmu toy uncore_imc_free_running_0 40 cpumask=0 format/event=config:0-7
	mock_intel_core hybrid cpu_core 4 cpus=0-7
	mock_intel_core hybrid cpu_atom 10 cpus=8-15
}

# show KEY...: those fields of each event on standard input, with "-" for an absent one.
show() {
	awk -F '\t' -v keys="$*" '$1 == "event" {
		split("", value)
		for (i = 2; i <= NF; i++)
			value[substr($i, 1, index($i, "=") - 1)] = substr($i, index($i, "=") + 1)
		for (i = 1; i <= split(keys, key, " "); i++)
			printf "%s%s", (i > 1 ? " " : ""), (key[i] in value ? value[key[i]] : "-")
		print ""
	}'
}

# expect_events KEY...: standard input shows as the lines on descriptor 3.
expect_events() { show "$@" | diff -u <(sed 's/^\t*//' <&3) -; }

toy() { pevents --cpuid $TOY --tables "$HERE/linux" --sysfs "$FIXTURE/toy" "$@"; }
hybrid() { pevents --cpuid $TOY_HYBRID --tables "$HERE/linux" --sysfs "$FIXTURE/hybrid" "$@"; }
