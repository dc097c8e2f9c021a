#!/usr/bin/env bash
# Exactly the changes that oeqa-trees.py planted, by every route. With RESULTTOOL set to
# the path of OpenEmbedded's resulttool, also that each reads what the other writes.
. tests/results/lib.sh

setup() {
	need python3
	"$HERE/oeqa-trees.py" planted
}

# expect_planted EXPECTED COMMAND...
expect_planted() {
	expect_status 1 "${@:2}" -f tsv
	awk -F '\t' -v OFS='\t' '
		function setting(key) {
			return match($3, " " key "=[^ ]*") ? substr($3, RSTART + length(key) + 2, RLENGTH - length(key) - 2) : "-"
		}
		NR > 1 { print setting("MACHINE"), setting("IMAGE_BASENAME"), $4, $5, $6, $1 }' out | sort >got
	sort "$1/expected.tsv" | diff -u - got
}

test_by_directory() {
	expect_planted "$FIXTURE/planted" presult regression "$FIXTURE"/planted/{base,target}
}

test_through_our_store() {
	presult store "$FIXTURE/planted/target" store
	presult store "$FIXTURE/planted/base" store
	expect_planted "$FIXTURE/planted" presult regression store::700 store::731
	expect_planted "$FIXTURE/planted" presult regression-git store
	expect_planted "$FIXTURE/planted" presult regression "$FIXTURE/planted/base" store::master
}

trees() { git -C "$1" tag --format='%(refname) %(*tree) %(contents) %(*contents)'; }

test_a_store_that_resulttool_wrote_is_stored_again_alike() {
	bundle=data/oeqa/resulttool-store.bundle
	need_shared $bundle
	git clone -q "$SHARED/$bundle" theirs 2>/dev/null
	presult store "$SHARED/$bundle"::{41200,41234} ours
	expect_eq "$(trees ours)" "$(trees theirs)"
	expect_status 1 presult regression-git theirs
}

need_resulttool() {
	[[ -e ${RESULTTOOL-} ]] || skip 'RESULTTOOL is not set'
	git config --global user.name test
	git config --global user.email test@localhost
}

resulttool() { PYTHONDONTWRITEBYTECODE=1 python3 "$RESULTTOOL" -q "$@"; }

test_resulttool_and_presult_share_a_store() {
	need_resulttool
	resulttool store "$FIXTURE/planted/base" theirs
	resulttool store "$FIXTURE/planted/target" theirs
	presult store "$FIXTURE"/planted/{base,target} ours
	expect_eq "$(trees ours)" "$(trees theirs)"
	for command in 'regression-git --commit-number 700 --commit-number2 731' \
		'report --commit 5e1f5e1f5e1f5e1f5e1f5e1f5e1f5e1f5e1f5e1f'; do
		# shellcheck disable=SC2086
		for store in ours theirs; do resulttool $command $store >$store.txt 2>/dev/null; done
		expect_grep 'glib-2' ours.txt
		cmp ours.txt theirs.txt
	done

	resulttool store "$FIXTURE/planted/target" ours
	presult store "$FIXTURE/planted/target" theirs
	for store in ours theirs; do
		expect_eq "$(git -C $store tag | cut -d / -f 3 | xargs)" '0 0 1'
		expect_planted "$FIXTURE/planted" presult regression-git $store
	done
}

test_resulttool_counts_and_dumps_alike() {
	need_resulttool
	resulttool report "$FIXTURE/planted/target" |
		awk -F ' *[|] *' '$2 ~ /_2025/ { print $2, $3 + 0, $4 + 0, $5 + 0 }' | sort >theirs
	presult report -f tsv "$FIXTURE/planted/target" | sed 1d | cut -f 2- | tr '\t' ' ' | sort | diff - theirs

	resulttool log --dump-ptest their-logs --prepend-run "$FIXTURE/planted/base" >/dev/null
	presult log --dump-ptest our-logs --prepend-run "$FIXTURE/planted/base" >/dev/null
	diff -r their-logs our-logs
}

test_resulttool_reads_what_presult_merged() {
	need_resulttool
	presult merge "$FIXTURE/planted/target" merged.json
	presult merge "$FIXTURE/planted/target" merged/
	resulttool report "$FIXTURE/planted/target" | grep _2025 | sort >want
	for merged in merged.json merged; do
		resulttool report $merged | grep _2025 | sort | diff - want
	done
	resulttool merge "$FIXTURE/planted/target" ./theirs.json
	expect_planted "$FIXTURE/planted" presult regression "$FIXTURE/planted/base" theirs.json
}

run_tests
