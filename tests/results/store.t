#!/usr/bin/env bash
# The git store: what goes in, where it lies, and how it is named again.
. tests/results/lib.sh

files() { git -C "$1" ls-tree -r --name-only "${2:-HEAD}"; }

# A project with two commits on main and one more on topic.
project() {
	git init -q -b main project
	cd project || exit
	by_hand commit -q --allow-empty -m one
	by_hand commit -q --allow-empty -m two
	git branch -q topic
	git checkout -q topic
	by_hand commit -q --allow-empty -m three
}

test_a_store_is_made_on_first_use() {
	id=$(printf 'a%.0s' {1..40})
	expect_eq "$(presult store "$DATA/oeqa.json" new/store)" "master/9-g$id/0"
	expect_lines files new/store <<-'EOF'
		oeselftest/data/qemuarm/testresults.json
		runtime/poky/qemuarm/sato/ptest-glib-2.0.log
		runtime/poky/qemuarm/sato/ptest-raw.log
		runtime/poky/qemuarm/sato/ptest-zlib.log
		runtime/poky/qemuarm/sato/testresults.json
	EOF
	expect_eq "$(git -C new/store log --format=%B)" \
		"Results of master:$id"$'\n\nbranch: master\ncommit: '"$id"
	expect_eq "$(git -C new/store tag --format='%(contents)')" "Test run #0 of master:$id"
	expect_eq "$(git -C new/store status --short)" ''
	expect_sound new/store

	for source in new/store::master new/store; do
		expect_eq "$(verdicts "$DATA/oeqa.json" $source)" ''
		expect_eq "$(presult log --raw --ptest glib-2.0 $source | sort | xargs)" \
			'FAIL: spawn START: ptest-runner'
	done
}

test_every_format_comes_back_as_it_went_in() {
	project
	for sample in go-bench.txt google-benchmark.json hyperfine.json junit.xml nested.tap \
		ptest-runner.log buildperf; do
		tag=$(presult store "$DATA/$sample" ../store)
		diff <(presult cat "$DATA/$sample" | grep -v ^run) <(presult cat "../store::$tag" | grep -v ^run)
		expect_status 0 presult regression "$DATA/$sample" "../store::$tag"
	done
}

# timings NANOSECONDS: eight runs of about that.
timings() {
	for rep in 1 2 3 4 5 6 7 8; do
		printf 'run\tname=app\trep=%d\ncount\tevent=wall-time\tvalue=%d\tunit=ns\nend\n' $rep $(($1 + rep))
	done
}

test_benchmarks_compare_by_branch_commit_count_and_tag() {
	project
	timings 1500000000 | presult store - ../store
	timings 1000000000 | presult store --commit main - ../store
	expect_eq "$(git -C ../store tag | xargs)" \
		"main/2-g$(git rev-parse main)/0 topic/3-g$(git rev-parse topic)/0"
	git -C ../store tag good "$(git -C ../store tag -l 'main/*')"
	for base in main 2 "$(git rev-parse --short main)" "$(git rev-parse main)" good HEAD~1 \
		"main/2-g$(git rev-parse main)" "main/2-g$(git rev-parse main)/0"; do
		expect_eq "$(verdicts "../store::$base" ../store::topic | cut -f 1,2)" $'regression\twall-time'
	done
	expect_status 0 presult regression ../store::HEAD ../store::main
	expect_refusal "no results for 'other'" presult regression ../store::other ../store::main
	expect_refusal "no results for '--all'" presult cat ../store::--all
	expect_refusal 'name a branch' presult cat ../store::

	# Storing again adds repetitions.
	timings 1000000000 | presult store --commit main - ../store
	expect_eq "$(presult cat ../store::main | grep -c ^run)" 16
}

test_a_capture_is_stored_without_stack_memory() {
	need_perf_events
	# shellcheck disable=SC2016
	pcapture -r 2 -n loop --text -o raw -- bash -c 'for ((i = 0; i < 30000; i++)); do :; done'
	expect_grep ustack= raw
	expect_status 0 presult store --commit abc1234 -B raw raw store
	expect_grep 'pipe a capture through pbuildid' err
	refute_grep 'ustack=|regs=' store/runs/loop/results.pstream

	pbuildid raw >named
	presult store --commit abc1235 -B named named store
	expect_eq "$(presult report -f folded store::named)" "$(presult report -f folded named)"
}

test_what_was_tested_when_nothing_says() {
	size 1 >in
	expect_refusal 'give --commit' presult store in store
	expect_refusal "has no 'v1'" presult store --commit v1 in store
	[[ ! -e store ]]
	expect_eq "$(presult store --commit ABC123 in store 2>err)" detached/0-gabc123/0
	expect_grep '--branch names one' err
	expect_eq "$(presult store --commit abc123 -B ci --commit-number 7 in store)" ci/7-gabc123/0
	expect_eq "$(presult store --commit aaaaaaa "$DATA/oeqa.json" store)" master/9-gaaaaaaa/0

	project
	git checkout -q --detach main
	expect_eq "$(presult store -B pr/1 ../in ../store)" "pr/1/2-g$(git rev-parse main)/0"
	expect_refusal 'give another --branch' presult store -B pr ../in ../store
}

test_regression_git_runs_forwards_and_counts_in_numbers() {
	oeqa in id=a count=8 a:PASSED b:PASSED
	oeqa in id=c count=10 a:FAILED b:FAILED
	oeqa in id=b count=9 a:PASSED b:FAILED
	oeqa in id=d count=11 branch=next a:FAILED b:PASSED
	presult store in store
	changes() { presult regression-git -q -f tsv --exit-zero "$@" store | sed 1d | cut -f 1,4 | xargs; }

	expect_status 1 presult regression-git store
	expect_eq "$(changes)" 'regression a'
	expect_eq "$(changes --commit-number 9)" 'regression b'
	expect_eq "$(changes --commit-number 8 --commit-number2 10)" 'regression a regression b'
	expect_eq "$(changes --commit c0de10 --commit2 c0de9)" 'improvement a'
	expect_eq "$(changes -B master --branch2 next)" 'improvement b'
	expect_eq "$(changes -B next --branch2 master)" 'improvement b'
	expect_refusal 'nothing on .next. comes before' presult regression-git -B next store
	expect_refusal 'give more of the commit' presult cat store::c0de

	id() { presult report -f tsv "$@" store | sed 1d | cut -f 2; }
	expect_eq "$(id -B next) $(id --commit c0de8) $(id -t "$(git -C store tag -l 'master/9-*')")" 'd a b'
}

test_a_buildperf_repository() {
	git init -q perf
	cp "$DATA"/buildperf/* perf
	for run in 7-gaaaaaaa/0 7-gaaaaaaa/1 8-gbbbbbbb/0; do
		[[ $run == 7* ]] || sed -i s/41000000/45000000/ perf/results.json
		git -C perf add .
		by_hand -C perf commit -q --allow-empty -m "$run"
		git -C perf tag "host/master/qemux86/$run"
	done
	expect_eq "$(presult cat perf::7 | field run config.MACHINE | xargs)" 'qemux86 qemux86'
	expect_status 1 presult regression-git -f tsv perf
	expect_eq "$(grep ^regression out | cut -f 4)" test1.tmpdir
}

test_bare_repositories_clones_and_bundles() {
	git init -q --bare -b main bare
	keep 1 bare
	git clone -q bare clone
	keep 2 clone
	git -C clone bundle create -q ../bundle --all
	expect_eq "$(values bare::main), $(values bundle::main)" '1, 1 2'
	expect_eq "$(ls -A "$TMPDIR")" ''
	expect_sound bare
}

test_a_store_inside_another_repository_leaves_that_alone() {
	project
	size 1 | GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index presult store - results
	expect_eq "$(git tag)$(git rev-list --count HEAD) $(values results::topic)" '3 1'
	mkdir plain
	touch plain/notes
	expect_refusal 'neither empty nor a git repository' keep 1 plain
	expect_refusal 'not a git repository' presult cat plain::topic
}

test_bad_input_stores_nothing() {
	store() { presult store --commit abc1234 -B main "$@" store; }
	mkdir empty
	printf 'run\tname=a\nmetric\tname=m\tvalue=1\n' | tee cut >failed
	printf 'end\tstatus=3\n' >>failed
	head -c 99 "$DATA/oeqa.json" >broken
	expect_refusal 'no results' store empty
	expect_refusal 'no results' store -
	expect_refusal 'failed with status 3' store failed
	expect_refusal 'cut.*--partial' store cut
	expect_refusal 'broken: line' store "$DATA/junit.xml" broken
	expect_status 0 store -e empty
	[[ ! -e store ]]

	store --partial cut
	expect_refusal 'cut short' presult regression store::main store::main
}

test_a_record_that_could_not_be_read_back_is_refused() {
	{ echo 'BEGIN: /a/ptest' && head -c 17M /dev/zero && printf '\nEND: /a/ptest\n'; } >in
	expect_refusal "the suite 'ptestresult.a' is larger than the limit of 64 MiB" \
		presult store --commit abc1234 -B main in store
}

test_resulttool_flags() {
	need zstd
	oeqa in/testresults.json id=1 count=1 a:PASSED
	oeqa in/testresults.json id=2 count=2 EXECUTED_BY=them a:PASSED
	mkdir in/sub
	echo note >in/sub/notes.txt
	presult store -a -x me -t rain in store
	expect_eq "$(<store/sub/notes.txt)" note
	said() { presult report -r "$1" "store::$1" | jq -r '.[][].configuration | .EXECUTED_BY + .EXTRA_TEST_ENV'; }
	expect_eq "$(said 1) $(said 2)" 'merain themrain'

	expect_eq "$(presult store -r c0de2 in one | cut -d - -f 1)" master/2
	expect_refusal 'none of the results' presult store -r beef in one

	tag=$(presult store -l archive "$DATA/oeqa.json" lean)
	files lean >list
	refute_grep '\.log' list
	expect_eq "$(zstd -dc "archive/$tag/runtime/poky/qemuarm/sato/ptest-zlib.log.zst")" 'PASS: inflate'
}

test_runs_that_share_an_id_or_a_log_name_are_all_kept() {
	mkdir in
	cp "$DATA/oeqa.json" in/a.json
	sed 's/PASS: inflate/PASS: other/' "$DATA/oeqa.json" >in/b.json
	presult store in store 2>err
	expect_grep "one is now 'sato_2'" err
	expect_eq "$(presult log --ptest zlib store::master | xargs)" 'PASS: inflate PASS: other'
}

test_many_benchmarks_share_a_file() {
	for n in 10 11; do
		printf 'BenchmarkA%d 1 2 ns/op\n' $(seq $n) | presult store -q --commit abc1234 -B main - store
		files store | wc -l
	done >counts
	expect_eq "$(xargs <counts)" '10 1'
}

test_a_repository_sets_its_layout() {
	mkdir store
	printf '\xef\xbb\xbf# Ours.\r\nruntime: {MACHINE}/on-{LAYERS.meta.branch}/\r\nall/{name}/{size}\r\n' \
		>store/.presult-layout
	presult store "$DATA/oeqa.json" store
	expect_eq "$(files store | grep json | xargs)" \
		'all/oeselftest/unknown/testresults.json qemuarm/on-master/testresults.json'

	git -C store add .presult-layout
	by_hand -C store commit -q -m layout
	git clone -q --bare store bare
	git -C bare config grep.patternType fixed
	presult store --commit abc1234 -B master "$DATA/hyperfine.json" bare
	expect_eq "$(files bare | xargs)" '.presult-layout all/sort%20-S%201M/1M/results.pstream'
}

test_a_template_cannot_lead_outside() {
	mkdir store
	for template in '../{name}' '/tmp/{name}' 'a/../..' '.git/hooks' 'a//b' '{name' '{}' 'a\b'; do
		printf '\n%s\n' "$template" >store/.presult-layout
		expect_refusal 'presult-layout: line 2: .*presult-store\(5\)' keep 1 store
	done
	expect_eq "$(git -C store tag)" ''
}

test_a_value_cannot_lead_outside() {
	mkdir -p a/store
	echo '{MACHINE}/{DISTRO}' >a/store/.presult-layout
	i=0
	for value in .. . ../../up "$PWD/up" .git .GIT git~1 -rf $'a\nb"\\\e' '' "$(printf 'x%.0s' {1..300})"; do
		oeqa in "id=$((i += 1))" "MACHINE=$value" "DISTRO=$value" a:PASSED
	done
	presult store -l a/logs in a/store
	expect_eq "$(files a/store | grep -Ec '^([^-./"][^/]*/){2}testresults.json$')" $i
	expect_eq "$(find . -name testresults.json | cut -d / -f 2,3 | sort | uniq -c | xargs)" \
		"$i a/logs $i a/store"
	expect_eq "$(verdicts in a/store::master)" ''
	expect_sound a/store
}

test_odd_branches_and_paths_are_only_names() {
	# shellcheck disable=SC2016
	for branch in --orphan '../x' 'a b' 'x.lock' '$(touch${IFS}ran)' '"q"' $'a\ndelete HEAD' 'a::b'; do
		size 1 | presult store -q --commit abc1234 "--branch=$branch" -- - '-s t'
		expect_eq "$(presult report -f tsv "--branch=$branch" -- '-s t' | grep -c size)" 1
	done
	expect_eq "$(git -C './-s t' tag | wc -l) $(find . -name ran)" '8 '
	expect_sound './-s t'

	oeqa in a:PASSED
	jq '.run.configuration.LAYERS.meta.commit = "--output=x"' in >bad
	expect_refusal "not a commit's ID" presult store bad store
}

# The fixture is what `git fast-export --all` printed for such a store. Never change it.
test_version_1_opens_whole() {
	git init -q --bare store
	git -C store fast-import --quiet <"$HERE/store-v1.git-export"
	expect_eq "$(verdicts store::master "$DATA/oeqa.json")" ''
	expect_eq "$(presult cat store::master | grep -c ^test)" 8
	expect_eq "$(presult log --ptest zlib --raw store::9 | sort | xargs)" 'PASS: inflate START: ptest-runner'
	expect_eq "$(values store::topic/x)" '0.1 0.2 0.3 812'
	expect_eq "$(presult report -f folded store::abc1234)" 'app;main;parse 1'
	for n in 0 1; do
		tag=topic/x/10-gabc1234/$n
		git -C store show "$tag:$(files store $tag | grep pstream)" | cmp - <(presult cat "store::$tag")
	done

	size 5 | presult store --commit abc1234 --commit-number 10 -B topic/x - store
	expect_eq "$(values store::topic/x)" '0.1 0.2 0.3 812 5'
}

test_all_files_are_not_those_with_memory_or_credentials() {
	mkdir in
	printf 'run\tname=a --token=hunter2\tcmd=a --token=hunter2\ncomm\tpid=1\tcmd=b --token=hunter2\nend\n' >in/raw
	echo '{"results": [{"command": "a --token=hunter2", "name": "a", "times": [1], "parameters": {"t": "hunter2"}}]}' >in/h.json
	echo 'PERFILE2 hunter2' >in/perf.data
	printf '\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\4\0hunter2' >in/core
	printf 'name,size\nkept,1\n' >in/sizes.csv
	expect_status 0 presult store -a --commit abc1234 -B main in store
	expect_grep "core: left out, as it may hold a program's memory" err
	expect_status 1 git -C store grep hunter2 main
	cmp in/sizes.csv store/sizes.csv
}

run_tests
