#!/usr/bin/env bash
# pfetch upgrade. A stand-in for perfpipe, which builds in no time, goes through the real recipe.
. tests/harness/test.sh
. tests/fetch/remote.sh

setup() {
	need make pkg-config
	new_remote up
	mkdir -p up/{cmd,contrib,lib,man,tests}
	cat >up/Makefile <<-'EOF'
		BINDIR ?= $(PREFIX)/bin
		install:
		>@echo compiling; sh cmd/build
		>@mkdir -p '$(BINDIR)' '$(PREFIX)/share/man/man1'
		>@for tool in $$(cat cmd/tools); do install cmd/tool '$(BINDIR)'/$$tool; done
		>@cp man/* '$(PREFIX)/share/man/man1'
		>@echo '$(origin EVENTS) $(EVENTS)' | sed -n 's/^command line //p' >'$(PREFIX)/tables'
		>@find . -type f | sort >'$(PREFIX)/sources'
	EOF
	sed -i 's/^>/\t/' up/Makefile
	echo pbuildid pcapture pctxsw pdecode pevents pfetch presult >up/cmd/tools
	touch up/cmd/build up/man/pdecode.1 up/contrib/packages
	ballast up/lib/needed
	ballast up/tests/unneeded
	commit up
	release v1.0.0
}

# release [TAG [TEXT]]: a commit whose tools print TEXT, or else the tag.
release() {
	printf '#!/bin/sh\necho %s\n' "${2-$1}" >up/cmd/tool
	commit up "$1"
}

start() {
	cp -a "$FIXTURE/up" up
	bin=$HOME/.local/bin own=$HOME/.local/lib/pfetch/perfpipe
}

start_installed() {
	start
	upgrade -q
}

upgrade() { pfetch upgrade --remote up "$@"; }

configure() {
	mkdir -p ~/.config/perfpipe
	cat >~/.config/perfpipe/pfetch.conf
}

expect_version() {
	expect_eq "$(for tool in "$bin"/p{buildid,capture,ctxsw,decode,events,fetch,result}; do
		"$tool"
	done | uniq -c | xargs)" "7 $1"
}

expect_tidy() { expect_eq "$(find "$own" -maxdepth 1 -name 'work-*' -o -name 'version-*' | wc -l)" 1; }

# The next release's build stops halfway, until the file `go` appears.
release_that_waits() {
	cat >up/cmd/build <<-EOF
		touch '$PWD/building'
		while [ -e '$PWD/building' ] && [ ! -e '$PWD/go' ]; do sleep 0.02; done
	EOF
	release "$1"
}

test_it_says_what_it_builds_and_links_it() {
	start
	expect_status 0 upgrade
	expect_grep "building perfpipe v1.0.0, commit $(git -C up rev-parse HEAD), from $PWD/up$" err
	expect_grep "put $bin first in PATH" err
	[[ ! -s out ]]
	expect_version v1.0.0
	expect_eq "$(readlink "$bin/pdecode")" "$own/current/bin/pdecode"
	[[ -f ~/.local/share/man/man1/pdecode.1 && ! -e ~/.local/sources ]]
	expect_tidy
}

test_each_channel() {
	start
	release v1.10.0
	release v1.9.0
	release v1.11.0-rc10
	release v1.11.0-rc9
	release v2-experiment
	release 2031
	release '' next && git -C up branch next
	release '' head
	local channel want
	while read -r channel want; do
		upgrade -q "$channel"
		expect_version "$want"
	done <<-'EOF'
		stable v1.10.0
		rc v1.11.0-rc10
		next next
		devel head
		stable v1.10.0
	EOF
	git -C up checkout -q -b devel && release '' devel && git -C up checkout -q main
	upgrade -q devel
	expect_version devel
	release 1.11.0
	upgrade -q rc
	expect_version 1.11.0
	expect_tidy
}

test_event_tables_go_into_the_build() {
	start
	EVENTS=/some/tables upgrade -q
	expect_eq "$(<"$own/current/tables")" /some/tables
}

test_without_tags_the_default_is_head() {
	start
	git -C up tag -d v1.0.0
	release '' untagged
	expect_status 0 upgrade
	expect_grep 'no release tag, so HEAD stands in' err
	expect_version untagged
}

test_what_is_not_there_is_named() {
	start
	expect_status 2 upgrade nightly
	expect_grep "no channel 'nightly'" err
	expect_status 2 upgrade --tool ../perf
	expect_grep "no recipe is called '../perf'" err
	expect_status 2 upgrade next
	expect_grep "no branch or tag 'next'" err
	git -C up tag -d v1.0.0
	expect_status 2 upgrade --tool perf
	expect_grep 'no release tag.*devel' err
	expect_status 2 pfetch upgrade --remote "$PWD/nowhere"
	expect_grep 'nowhere.*not appear to be a git repository' err
	expect_status 2 env PATH="$BUILD/bin" pfetch upgrade --remote up
	expect_grep 'install git' err
	[[ ! -e ~/.local ]]
}

test_the_same_commit_is_not_built_again() {
	start_installed
	rm "$bin/pctxsw" "$own/build.log"
	expect_status 0 upgrade
	expect_grep 'v1.0.0 .* is already installed' err
	[[ ! -e $own/build.log ]]
	expect_version v1.0.0
}

test_a_broken_commit_leaves_the_working_version() {
	start_installed
	snapshot "$bin" >before
	echo 'echo "error: no such member" >&2; exit 1' >up/cmd/build
	release v1.1.0
	expect_status 2 upgrade
	expect_grep '\| error: no such member' err
	expect_grep "the build failed: .*nothing was changed, and the log is $own/build.log" err
	expect_grep 'no such member' "$own/build.log"

	: >up/cmd/build
	release v1.2.0 'v1.2.0; kill -SEGV $$'
	expect_status 2 upgrade
	expect_grep 'the test failed: pevents ended with status 139' err

	echo pevents pbuildid >up/cmd/tools
	release v1.3.0
	expect_status 2 upgrade
	expect_grep 'the test failed: .*pcapture' err
	snapshot "$bin" | diff before -
	expect_tidy
}

test_a_failed_fetch_leaves_the_working_version() {
	start_installed
	release v1.1.0
	local blob
	blob=$(git -C up rev-parse HEAD:cmd/tool)
	mv "up/.git/objects/${blob:0:2}/${blob:2}" lost
	expect_status 2 upgrade
	expect_grep "cannot fetch v1.1.0 from $PWD/up" err
	expect_version v1.0.0
	mv lost "up/.git/objects/${blob:0:2}/${blob:2}"
	upgrade -q
	expect_version v1.1.0
}

test_a_killed_upgrade_leaves_the_working_version() {
	start_installed
	release_that_waits v1.1.0
	pfetch upgrade -q --remote up &
	wait_for test -e building
	kill -KILL $!
	wait $! || true
	expect_version v1.0.0

	# The build lives on, and must neither hold the lock nor spoil the next one.
	: >up/cmd/build
	release v1.2.0
	upgrade -q
	expect_version v1.2.0
	touch go
	expect_version v1.2.0
}

test_a_kill_at_any_step_leaves_a_whole_version() {
	need_strace
	start_installed
	local call step n=0 had
	for call in wait4 rename symlink rmdir; do
		for ((step = 1; ; step += 1 + step / 6)); do
			had=$("$bin/pfetch") n=$((n + 1))
			release v1.$n.0
			strace -o trace -e "inject=/^$call:signal=KILL:when=$step" \
				pfetch upgrade -q --remote up && break
			expect_grep 'killed by SIGKILL' trace
			[[ $("$bin/pfetch") == "$had" ]] || had=v1.$n.0
			expect_version "$had"
		done
		expect_between 2 $step 1000
		expect_version v1.$n.0
	done
}

test_a_second_pfetch_is_refused() {
	start_installed
	release_that_waits v1.1.0
	pfetch upgrade -q --remote up &
	wait_for test -e building
	for channel in stable distro; do
		expect_status 2 upgrade $channel
		expect_grep 'another pfetch is at work' err
	done
	expect_version v1.0.0
	touch go
	wait $!
	expect_version v1.1.0
}

test_a_build_may_leave_a_server_behind() {
	start
	touch alive
	echo "while [ -e '$PWD/alive' ]; do sleep 0.02; done &" >up/cmd/build
	release v1.1.0
	timeout 30 pfetch upgrade -q --remote up
	rm alive
	expect_version v1.1.0
}

test_distro_steps_back() {
	start
	expect_status 0 pfetch upgrade distro
	expect_grep 'no upgrade of perfpipe' err
	[[ ! -e ~/.local ]]

	mkdir -p "$bin"
	echo mine >"$bin/other"
	upgrade -q
	ln -sf /bin/true "$bin/pctxsw"
	PATH=$bin:$PATH expect_status 0 "$BUILD/bin/pfetch" upgrade distro
	expect_grep "removed the upgrade .* the system's is $BUILD/bin/pfetch" err
	expect_eq "$(find "$bin" ~/.local/share ! -type d | sort | xargs)" "$bin/other $bin/pctxsw"
	expect_eq "$(find "$own" -name 'version-*' -o -name current)" ''
}

test_it_replaces_no_file_of_others() {
	start
	mkdir -p "$bin" ~/.local/share/man/man1
	echo mine >"$bin/presult"
	ln -s nowhere "$bin/pctxsw"
	snapshot "$bin" >before
	expect_status 2 upgrade
	expect_grep "$bin/pctxsw, $bin/presult: in the way" err
	refute_grep building err
	snapshot "$bin" | diff before -

	rm "$bin"/*
	echo mine >~/.local/share/man/man1/pdecode.1
	expect_status 2 upgrade
	expect_grep 'pdecode.1: in the way' err
	expect_eq "$(cat ~/.local/share/man/man1/pdecode.1 && ls "$bin")" mine
}

test_links_come_and_go_with_their_tools() {
	start_installed
	echo pextra >>up/cmd/tools
	release v1.1.0
	upgrade -q
	expect_eq "$("$bin/pextra")" v1.1.0
	sed -i /pextra/d up/cmd/tools
	release v1.2.0
	upgrade -q
	[[ ! -L $bin/pextra ]]
}

test_the_environment_cannot_send_files_elsewhere() {
	start
	git init -q other
	BINDIR=$PWD/elsewhere MAKEFLAGS=-n GIT_DIR=$PWD/other/.git GIT_INDEX_FILE=$PWD/index upgrade -q
	expect_version v1.0.0
	[[ ! -e elsewhere && ! -e index ]]
}

test_the_clone_is_shallow_and_sparse() {
	start
	expect_between 300 "$(kib_sent upgrade -q)" 310
	expect_grep lib/needed "$own/current/sources"
	refute_grep 'tests|\.git' "$own/current/sources"
	expect_eq "$(objects_in "$own/clone.git" commit)" 1
	expect_between 300 "$(du -sk --apparent-size "$own/clone.git/objects" | cut -f 1)" 350
}

test_updates_are_incremental() {
	start_installed
	release v1.1.0
	expect_between 0 "$(kib_sent upgrade -q)" 10
	expect_version v1.1.0

	release v1.1.0 moved
	expect_between 0 "$(kib_sent upgrade -q)" 10
	expect_version moved

	git -C up checkout -q --orphan rewritten
	git -C up tag -d v1.0.0 v1.1.0
	git -C up branch -q -D main
	release v1.1.0 rewritten
	git -C up reflog expire --expire=now --all
	git -C up gc -q --prune=now
	expect_between 0 "$(kib_sent upgrade -q)" 10
	expect_version rewritten
	expect_eq "$(objects_in "$own/clone.git" commit)" 1
}

# Under this name pfetch takes the remote for a server, whose settings it cannot choose.
as_server() {
	git config --global "url.$PWD/up.insteadOf" "$1"
	printf '[perfpipe]\nremote = %s\n' "$1" | configure
}

test_a_server_that_leaves_files_out() {
	start
	as_server https://localhost/up
	git -C up config uploadpack.allowFilter true
	expect_between 300 "$(kib_sent pfetch upgrade -q)" 310
}

test_a_server_that_sends_every_file() {
	start
	as_server https://localhost/up
	expect_status 0 pfetch upgrade -q
	expect_eq "$(<err)" ''
	refute_grep tests "$own/current/sources"
	echo more >>up/lib/needed
	release v1.1.0
	expect_between 0 "$(kib_sent pfetch upgrade -q)" 10
	# This comes as a delta against a file that was not kept.
	echo more >>up/tests/unneeded
	release v1.2.0
	expect_status 0 pfetch upgrade
	refute_grep 'once more' err
	expect_version v1.2.0
}

test_a_reference_is_borrowed_from_and_then_not_needed() {
	start
	git clone -q --no-local up mine
	snapshot mine >before
	release v1.1.0
	expect_between 0 "$(kib_sent upgrade -q --reference mine)" 10
	snapshot mine | diff before -
	rm -rf mine
	git --git-dir "$own/clone.git" fsck
	release v1.2.0
	expect_between 0 "$(kib_sent upgrade -q)" 10
	expect_version v1.2.0

	release v1.3.0
	expect_status 2 upgrade --reference mine
	expect_grep 'takes a git clone' err
}

test_the_usual_places_are_borrowed_from() {
	start
	git clone -q --depth 1 "file://$PWD/up" ~/perfpipe
	mkdir -p ~/src/perfpipe
	expect_between 0 "$(kib_sent upgrade 2>err)" 10
	expect_eq "$(grep borrowing err)" "pfetch: borrowing objects from $HOME/perfpipe"
	expect_version v1.0.0
}

test_a_damaged_clone_is_made_anew() {
	start_installed
	chmod u+w "$own"/clone.git/objects/pack/*.pack
	truncate -s 100 "$own"/clone.git/objects/pack/*.pack
	release v1.1.0
	upgrade
	expect_version v1.1.0
}

test_what_the_build_lacks_is_named() {
	start
	printf 'build\tmake libnosuch-dev\ncheck\tnosuch-either\n' >up/contrib/packages
	release v1.1.0
	printf '[perfpipe]\nprograms = make no-such-program\n' | configure
	expect_status 2 upgrade
	expect_grep 'programs are missing for the build: no-such-program;' err
	[[ ! -e $own/clone.git ]]
	need dpkg-query
	configure </dev/null
	expect_status 0 upgrade
	expect_grep 'apt-get install libnosuch-dev$' err
}

test_the_configuration_as_windows_saves_it() {
	start
	release '' topic && git -C up branch topic
	git clone -q --bare up 'my fork'
	release v1.1.0
	printf '[perfpipe]\r\nremote = %s\r\n[perfpipe "mine"]\r\nremote = %s\r\nfollow = topic\r\n' \
		"$PWD/up" "$PWD/my fork" >text
	iconv -t UTF-16 text | configure
	pfetch upgrade -q mine
	expect_version topic
	sed '1s/^/\xef\xbb\xbf/' text | configure
	pfetch upgrade -q
	expect_version v1.1.0

	printf '[perfpipe]\nremot = x\n' | configure
	expect_status 2 upgrade
	expect_grep "pfetch.conf: 'perfpipe.remot' is no key" err
	printf '[perfpipe]\n\n[oops\n' | configure
	expect_status 2 upgrade
	expect_grep 'pfetch.conf: .*line [34]' err
}

test_a_recipe_for_another_tool() {
	start
	configure <<-EOF
		[hello]
		remote = $PWD/up
		paths = cmd/tool
		build = install -D cmd/tool {prefix}/bin/hello
		build = touch {prefix}/jobs-{jobs}
		test = {prefix}/bin/hello
		[hello "stable"]
		follow = @release
	EOF
	pfetch upgrade -q --tool hello -j 3 --prefix 'a prefix'
	expect_eq "$('a prefix/bin/hello')" v1.0.0
	[[ -e 'a prefix/lib/pfetch/hello/current/jobs-3' && ! -e ~/.local ]]
}

test_the_recipe_for_perf() {
	printf '[perf]\nprograms = make\n' | configure
	new_remote linux
	mkdir -p linux/{tools/perf,drivers}
	ballast linux/drivers/unneeded
	# shellcheck disable=SC2016
	printf 'install-tools:\n\tinstall -D perf $(prefix)/bin/perf\n' >linux/tools/perf/Makefile
	for version in v6.9.12 v6.10 v6.11-rc1 next devel; do
		printf '#!/bin/sh\necho %s\n' $version >linux/tools/perf/perf
		commit linux $version
	done
	git -C linux branch perf/core next
	git -C linux branch perf-tools-next devel
	for pair in stable=v6.10 rc=v6.11-rc1 next=next devel=devel; do
		expect_between 0 "$(kib_sent pfetch upgrade -q --tool perf --remote linux "${pair%=*}")" 10
		expect_eq "$(~/.local/bin/perf)" "${pair#*=}"
	done
}

test_names_stay_text() {
	start
	# shellcheck disable=SC2016
	local odd='--upload-pack=touch hit; $(shell touch hit) `touch hit`'
	expect_status 2 pfetch upgrade --remote "$odd"
	git clone -q up ./-mine
	git -C up update-ref refs/heads/--help HEAD
	echo $'echo "\e[2J"; false' >up/cmd/build
	release v1.1.0
	mv up "./$odd"
	printf '[perfpipe "../../odd"]\nfollow = --help\n' | configure
	pfetch upgrade --remote "$odd" --reference -mine --prefix -p ../../odd
	bin=./-p/bin expect_version v1.0.0
	expect_status 2 pfetch upgrade --remote "$odd" --prefix -p
	expect_grep 'x1b\[2J' err
	expect_status 2 pfetch upgrade --remote "$odd" --prefix "$odd"
	expect_grep 'choose a --prefix without' err
	expect_eq "$(find .. -name hit -o -name odd)" ''
}

test_a_password_is_neither_shown_nor_kept() {
	start
	as_server https://user:secret@localhost/up
	expect_status 0 pfetch upgrade
	expect_grep 'from https://localhost/up' err
	expect_status 1 grep -r secret ~/.local
}

test_progress_shows_only_on_a_terminal() {
	need script
	start
	on_terminal 'pfetch upgrade --remote up' >shown
	expect_grep 'Receiving objects' shown
	expect_grep 'build: compiling' shown
	release v1.1.0
	expect_status 0 upgrade
	refute_grep $'compiling|objects|\r' err
}

run_tests
