# shellcheck shell=bash
# Local git repositories for pfetch to fetch from.

export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@localhost
export GIT_ALLOW_PROTOCOL=file

new_remote() {
	need git
	git init -q -b main --template= "$1"
}

# commit DIR [TAG]
commit() {
	git -C "$1" add -A
	git -C "$1" -c maintenance.auto=false commit -q --allow-empty -m "${2:-a change}"
	[[ -z ${2-} ]] || git -C "$1" tag -f -a -m "$2" "$2" >/dev/null
}

# 300 KiB that do not compress, so that their transfer shows.
ballast() { head -c 300K /dev/urandom >"$1"; }

# kib_sent COMMAND...: how much the remotes sent while it ran.
kib_sent() {
	rm -f packs && touch packs
	GIT_TRACE_PACKFILE=$PWD/packs "$@" >&2 || return
	echo $(($(wc -c <packs) / 1024))
}

# objects_in GIT-DIR TYPE: how many it holds itself.
objects_in() {
	git --git-dir "$1" cat-file --batch-all-objects --batch-check='%(objecttype)' | grep -cx "$2"
}

# snapshot DIR: the names, link targets and contents under it.
snapshot() {
	find "$1" -printf '%p %l\n' | sort
	find -L "$1" -type f -exec cksum {} + | sort
}
