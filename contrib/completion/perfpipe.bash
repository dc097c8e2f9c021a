# shellcheck shell=bash
# Completion for all the perfpipe tools. It asks them, so it cannot go out of date.

# _perfpipe_values OPTION COMMAND...: what may follow OPTION. A wrong value gets the list of the right
# ones, and --help keeps the command from running.
_perfpipe_values() {
	case $2:$1 in
	*pcapture:-e | *pcapture:--event) pevents --list 2>/dev/null | awk '$2 != "metric" { print $1 }' ;;
	*pcapture:-M | *pcapture:--metric) pevents --list metric 2>/dev/null | awk '$2 == "metric" { print $1 }' ;;
	*) sed -n 's/.* is not one of \(.*\); see .*/\1/p' <("${@:2}" --help "$1" '?' 2>&1) | tr -s ', ' '\n' ;;
	esac
}

_perfpipe() {
	local word=${COMP_WORDS[COMP_CWORD]} at=$COMP_CWORD command=("${COMP_WORDS[0]}")
	local before='' help commands choices i

	# What follows "pcapture --" is a command of its own.
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done

	help=$("${command[@]}" --help 2>/dev/null)
	commands=$(sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p' <<<"$help")
	if ((COMP_CWORD > 1)) && [[ $commands ]] && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
		command+=("${COMP_WORDS[1]}")
		help=$("${command[@]}" --help 2>/dev/null)
		commands=$(sed -n '1s/.*\[\([a-z|]*\)\]$/\1/p' <<<"$help" | tr '|' '\n')
	fi

	# bash splits --format=html and sched:sched_switch into three words each.
	[[ $word != [=:] ]] || word='' at=$((at + 1))
	if ((at > 2)) && [[ ${COMP_WORDS[at - 1]} == : ]]; then
		before=${COMP_WORDS[at - 2]}: at=$((at - 2))
	fi
	[[ ${COMP_WORDS[at - 1]} != = ]] || at=$((at - 1))

	if [[ $word == -* ]]; then
		choices=$(sed -n 's/^  \(-., \|    \)\(--[a-z0-9_-]*\).*/\2/p' <<<"$help")
	elif [[ ${COMP_WORDS[at - 1]} == -?* ]]; then
		choices=$(_perfpipe_values "${COMP_WORDS[at - 1]}" "${command[@]}")
	fi
	mapfile -t COMPREPLY < <(before=$before word=$word awk '
		NF && substr($0, 1, length(ENVIRON["before"] ENVIRON["word"])) == ENVIRON["before"] ENVIRON["word"] {
			print substr($0, length(ENVIRON["before"]) + 1)
		}' <<<"${choices:-$commands}")
}

complete -o default -F _perfpipe pbuildid pcapture pctxsw pdecode pevents pfetch presult
