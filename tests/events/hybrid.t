#!/usr/bin/env bash
# An event on several types of core is one event in reports and comparisons.
. tests/events/stand-in.sh

# rows COLUMN... < TSV
rows() {
	awk -F '\t' -v names="$*" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; n = split(names, name, " "); next }
		{ for (i = 1; i <= n; i++) printf "%s%s", $at[name[i]], i < n ? " " : "\n" }'
}

metrics() { presult report -f tsv --section metrics "$@"; }
value_of() { metrics "${@:2}" | rows name value | awk -v name="$1" '$1 == name { print $2 }'; }

test_samples_of_all_core_types_are_reported() {
	local machine
	need_two_cpus
	for machine in hybrid big-little; do
		on $machine pcapture -g fp -- "$FIXTURE/migrate" 20 80 | pbuildid -q >named
		presult report named >out
		expect_grep "^migrate: $(grep -c ^sample named) samples of cycles" out
		presult report --event cycles named | cmp - out
	done
	pdecode --annotate on_little named >out
	expect_grep "^on_little .* of $(grep -c ^sample named) samples" out
	presult report --by pmu --limit 1 named >out
	expect_grep 'armv8_cortex_a53' out
	presult report --event armv8_cortex_a72/cycles/ named >out
	expect_grep on_big out
	refute_grep on_little out
}

# The stand-in counts a cycle for each nanosecond.
test_counts_add_up_and_only_multiplexing_is_made_up_for() {
	local share clock
	need_two_cpus
	for share in 1 4; do
		on hybrid SHARE=$share pcapture --count -e cycles,cpu_atom/branches/,task-clock \
			-- "$FIXTURE/migrate" 10 30 >raw
		clock=$(value_of task-clock raw)
		expect_between $((clock * 98 / 100)) "$(value_of cycles raw)" $((clock * 102 / 100))
		expect_between $((5 * 30000000)) "$(value_of cpu_atom/branches/ raw)" $((5 * (clock - 9000000)))
		expect_eq "$(presult report raw | grep -c 'scaled up from 2[45]')" $((share > 1 ? 2 : 0))
	done
}

test_a_core_type_that_was_never_visited_counts_nothing() {
	need_two_cpus
	on hybrid pcapture --count -e '{cycles,instructions}' -- "$FIXTURE/migrate" 5 >raw 2>err
	expect_eq "$(counted cpu_atom/cycles/ value raw)$(<err)" 0
	presult report raw >out
	refute_grep 'scaled|never|cpu_core' out
	expect_between 1.99 "$(value_of ipc raw)" 2.01
}

# As perf stat has them: each is enabled for all of the task's time. counts_of BIG LITTLE [SCOPE]
counts_of() {
	records <<-EOF
		run  name=app  scope=${3-command}
		count  event=cpu_core/cycles/u  value=$(($1 * 3))  enabled=1000  running=$1
		count  event=cpu_atom/cycles/u  value=$2  enabled=1000  running=$2
		end
	EOF
}

test_counts_from_elsewhere() {
	counts_of 100 900 >whole
	expect_eq "$(metrics whole | rows name value)" 'cycles:u 1200'
	expect_eq "$(metrics --by pmu whole | rows group value | sort | xargs)" 'cpu_atom 900 cpu_core 300'
	expect_eq "$(value_of cycles:u --where pmu=cpu_atom whole)" 900
	counts_of 50 450 >multiplexed
	expect_eq "$(value_of cycles:u multiplexed)" 1200
	counts_of 500 1000 cpus >machine
	expect_between 3995 "$(value_of cycles:u machine)" 4005
}

test_samples_without_their_event_records() {
	printf 'sample\tevent=%s/cycles/\tsym=f\n' cpu_core cpu_atom cpu_atom | presult report >out
	expect_grep '3 samples of cycles' out
}

test_work_that_moves_to_other_cores_is_no_regression() {
	local i
	for i in 0 1 2 3 4 5; do
		counts_of $((100 + i)) $((900 - i)) >>before
		counts_of $((110 + i)) $((890 - i)) >>moved
		counts_of $((400 + i)) $((600 - i)) >>worse
	done
	expect_status 0 presult regression before moved
	expect_status 1 presult regression before worse
	expect_grep 'cycles:u' out
	refute_grep cpu_core out
}

test_a_real_recording() {
	need_shared data/perf-data/perf.data.hybrid_topology
	pcapture -i "$SHARED/data/perf-data/perf.data.hybrid_topology" >raw
	presult report raw >out
	expect_grep "$(grep -c ^sample raw) samples of cycles:ppp" out
}

run_tests
