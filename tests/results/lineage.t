#!/usr/bin/env bash
# Results are filed under the right revision, and a branch means the right one of them.
. tests/results/lib.sh

project() { git init -q -b main project && cd project && commit one; }

# commit MESSAGE [MINUTE]
commit() { GIT_COMMITTER_DATE="2025-01-06 09:${2:-00}:00 +0000" by_hand commit -q --allow-empty -m "$1"; }

# put VALUE [OPTION]...
put() { size "$1" | presult store -q "${@:2}" - "$HOME/store"; }
tip() { values "$HOME/store::main"; }

test_a_modified_tree_is_not_its_commit() {
	project
	echo 1 | tee untracked >file
	git add file && commit two && put 1
	echo 2 >file
	expect_refusal 'file differs from HEAD.*--commit HEAD' put 2
	put 3 --commit HEAD
	expect_eq "$(tip)" '1 3'
}

test_a_rewritten_branch_means_its_new_tip() {
	project && put 1
	commit two 01 && commit three 02 && put 3
	git clone -q . ../late
	git reset -q --hard HEAD~2 && commit squashed 03
	git clone -q --no-local . ../fresh
	(cd ../fresh && put 2)
	expect_eq "$(tip) $(values "$HOME/store::$(git -C ../late rev-parse HEAD)")" '2 3'
	presult regression-git --exit-zero "$HOME/store" 2>err >/dev/null
	expect_grep 'main/1-g.* with .*main/2-g' err

	# A job for the old tip ends late. Then the branch goes back to its start.
	(cd ../late && put 4)
	expect_eq "$(tip)" 2
	git reset -q --hard HEAD~1 && put 5
	expect_eq "$(tip)" '1 5'
}

test_storing_older_commits_abandons_nothing() {
	project && commit two 01
	git clone -q . ../rerun
	git checkout -q -b side HEAD~1 && commit side 02
	git checkout -q main && commit three 02 && put 3
	(cd ../rerun && put 2)

	# As GitHub checks out a commit that is no longer the last.
	git clone -q . ../job
	(cd ../job && git update-ref refs/remotes/origin/main HEAD~1 && git checkout -qB main origin/main && put 2)
	expect_eq "$(tip)" 3
	by_hand merge -q --no-edit side
	put 9 --commit side -B main
	expect_eq "$(tip) $(git -C "$HOME/store" log --format=%b | grep -c abandoned)" '3 0'
}

test_shallow_clones_keep_their_order() {
	project && commit two 01 && put 2
	job() { git clone -q --depth "$2" "file://$PWD" "../job$1" && (cd "../job$1" && put "$1"); }
	commit three 02 && git clone -q --depth 1 "file://$PWD" ../slow
	commit four 03 && job 4 2
	commit five 04 && job 5 1 && job 6 3
	(cd ../slow && put 3)
	expect_eq "$(tip)" '5 6'
	expect_eq "$(git -C "$HOME/store" tag | sed 's/main.//; s/-.*//' | xargs)" '2 2 3 4 4'
}

test_a_repository_that_is_no_store_is_refused() {
	project
	echo mine >results.json
	git add . && commit two
	size 1 >../in
	expect_refusal 'the repository that was tested' presult store ../in .
	expect_refusal 'neither empty nor a store' keep 1 .
	expect_eq "$(git rev-list --count --all) $(<results.json)" '2 mine'
	touch .presult-layout
	keep 1 .
	expect_eq "$(values .::main)" 1
}

test_gits_safety_settings() {
	git init -q --bare bare
	git config --global safe.bareRepository explicit
	keep 1 bare
	expect_eq "$(values bare::main)" 1
	project
	GIT_TEST_ASSUME_DIFFERENT_OWNER=1 expect_refusal 'ownership.*safe.directory' put 1
	GIT_TEST_ASSUME_DIFFERENT_OWNER=1 expect_refusal 'ownership' presult cat ../bare::main
}

test_a_baseline_that_only_some_shards_have_stored() {
	run() { printf 'run\tname=%s\nmetric\tname=%s\tvalue=%s\tunit=B\nend\n' "$@"; }
	run a size 100 a text 100 b size 100 gone size 1 | presult store -q --commit abc1111 -B main - store
	run a size 100 | presult store -q --commit abc2222 -B main - store
	run a size 100 a text 900 b size 900 c size 1 >target
	expect_status 1 presult regression -f tsv store::main target
	expect_eq "$(grep -v ^unchanged out | sed 1d | cut -f 1,3,4 | sort | xargs -d '\n')" \
		$'config-new\tc\t* regression\ta\ttext regression\tb\tsize'
	expect_grep 'their base is main/0-gabc1111' err
}

test_a_store_is_packed_when_that_is_due() {
	keep 1 store
	git -C store repack -q
	keep 2 store
	git -C store repack -q
	git -C store config gc.autoPackLimit 1
	keep 3 store
	commit=$(git -C store rev-parse main)
	[[ ! -e store/.git/objects/${commit:0:2}/${commit:2} ]] || fail 'the new commit is loose'
	expect_eq "$(values store::main)" '1 2 3'
}

run_tests
