#!/usr/bin/env bash
# The store loses nothing: to writers at once, kills, a dirty work tree or a race to push.
. tests/results/lib.sh

sorted() { presult cat "$1" | field metric value | sort -n | xargs; }

test_make_j_writers_all_land() {
	need make
	cat >Makefile <<-'EOF'
		SIZES = 1 2 3 4 5 6 7 8 9 10 11 12
		all: $(SIZES)
		$(SIZES): ; printf 'metric\tname=size\tvalue=$@\n' | presult store --commit abc1234 -B main - new/store
	EOF
	make -rs -j 12 >tags 2>err
	expect_eq "$(sorted new/store::main)" "$(seq 12 | xargs)"
	expect_eq "$(sort -u tags | wc -l) $(git -C new/store rev-list --count main)" '12 12'
	expect_eq "$(<err)$(git -C new/store status --short)" ''
	expect_sound new/store
}

# Makes a git that kills its caller at the $AT-th call that writes. $WHEN is "after" its work,
# or "during" it, which leaves the locks of a git that died too.
deadly_git() {
	mkdir bin
	cat >bin/git <<-EOF
		#!/bin/sh
		case "\$3" in var | rev-parse | symbolic-ref | log | for-each-ref) exec $(command -v git) "\$@" ;; esac
		read -r calls <"$PWD/calls"
		echo \$((calls += 1)) >"$PWD/calls"
		[ \$calls = "\$AT" ] || exec $(command -v git) "\$@"
		case "\$WHEN \$*" in
		after*) $(command -v git) "\$@" ;;
		*update-ref*) touch "\$2/.git/refs/heads/main.lock" "\$2/.git/HEAD.lock" ;;
		*read-tree* | *update-index*) touch "\$2/.git/index.lock" ;;
		*' init '*) touch "\$2/.git/config.lock" ;;
		esac
		kill -9 \$PPID
	EOF
	chmod +x bin/git
}

# kill_at_each_step BEFORE: the values in the store at the start.
kill_at_each_step() {
	deadly_git
	size 2 >in
	for when in during after; do
		for ((at = 1; ; at++)); do
			rm -rf store
			echo 0 >calls
			[[ ! $1 ]] || cp -a start store
			status=0
			{ AT=$at WHEN=$when PATH=$PWD/bin:$PATH \
				presult store -q --commit abc1234 -B main in store; } 2>/dev/null || status=$?
			[[ $status == 0 ]] && break
			expect_eq $status 137

			size 3 | presult store --commit abc1234 -B main - store >/dev/null 2>err
			[[ $(sorted store::main) =~ ^$1(2 )?3$ ]] || fail "$when $at: $(sorted store::main)"
			expect_eq "$when $at: $(<err)$(git -C store status --short)" "$when $at: "
			expect_sound store
		done
		expect_between 6 $at 20
	done
}

test_a_kill_at_any_step_of_the_first_use() {
	kill_at_each_step ''
}

test_a_kill_at_any_step_of_a_later_use() {
	keep 1 start
	kill_at_each_step '1 '
}

test_a_dirty_work_tree_is_left_alone() {
	keep 1 store
	echo readme >store/README
	git -C store add README
	by_hand -C store commit -q -m readme
	echo edited >>store/README
	echo untracked >store/notes
	echo staged >store/staged
	git -C store add staged
	keep 2 store
	expect_eq "$(git -C store status --short | xargs)" 'M README A staged ?? notes'
	expect_eq "$(git -C store ls-tree --name-only HEAD | xargs)" 'README runs'
	expect_eq "$(git -C store show HEAD:README) $(values store)" 'readme 2'

	echo '# mine' >>store/runs/unknown/results.pstream
	size 3 | presult store --commit abc1234 -B main - store 2>err
	expect_grep 'the results are stored, but the work tree is left as it was' err
	expect_grep '# mine' store/runs/unknown/results.pstream
	expect_eq "$(values store::main)" '1 2 3'

	# Once the change is gone, the work tree catches up.
	git -C store checkout -q runs
	keep 4 store
	expect_eq "$(values store)" 4
}

test_the_lock_of_somebody_elses_git_is_respected() {
	keep 1 store
	touch store/.git/index.lock
	keep 2 store
	[[ -e store/.git/index.lock ]]
	expect_eq "$(values store::main)" '1 2'
}

test_a_full_disk_leaves_the_store_as_it_was() {
	need_namespaces
	mkdir disk
	export -f size keep
	unshare -m bash -ec 'mount -t tmpfs -o size=1m none disk; keep 1 disk/store
		cat /dev/zero >disk/filler 2>/dev/null || true
		keep 2 disk/store 2>err || echo $? >status
		rm disk/filler; keep 3 disk/store; cp -a disk/store .'
	expect_eq "$(<status) $(values store::main)" '2 1 3'
	expect_grep '^presult: disk/store.*(No space left|unpack-objects|fast-import)' err
	expect_sound store
}

test_clones_that_push_at_once_all_land() {
	git init -q --bare -b main origin
	for i in 1 2 3; do git clone -q origin "clone$i" 2>/dev/null; done
	for i in 1 2 3; do
		(keep "$i" "clone$i" -p && keep "1$i" "clone$i" -p) &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	expect_eq "$(sorted origin::main)" '1 2 3 11 12 13'
	expect_eq "$(git -C origin tag --merged main | cut -d / -f 3 | xargs)" '0 1 2 3 4 5'
	expect_sound origin
}

test_a_tag_that_was_taken_meanwhile_gets_another_number() {
	git init -q --bare -b main origin
	git clone -q origin one 2>/dev/null
	git clone -q origin two 2>/dev/null
	mv origin away
	expect_refusal 'stored but not pushed' keep 1 one -p
	mv away origin
	keep 2 two -p
	size 3 | presult store --commit abc1234 -B main -p - one >out 2>err
	expect_grep 'ours is now main/0-gabc1234/1' err
	expect_eq "$(<out) $(sorted origin::main), $(sorted one::main)" 'main/0-gabc1234/2 1 2 3, 1 2 3'
	expect_eq "$(git -C one status --short)" ''
}

test_a_remote_that_refuses_says_why() {
	keep 1 origin
	git clone -q origin clone
	expect_refusal 'refusing to update checked out branch.*stored but not pushed' keep 2 clone -p
	expect_eq "$(values clone::main)" '1 2'
}

run_tests
