# shellcheck shell=bash
# Completion for all the perfpipe tools. It reads their --help, so it cannot go out of date.

_perfpipe() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local tool=${COMP_WORDS[0]} help commands choices i

	# What follows "pcapture --" is a command of its own.
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done

	help=$("$tool" --help 2>/dev/null)
	commands=$(sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p' <<<"$help")
	if ((COMP_CWORD > 1)) && [[ $commands ]] && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
		help=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null) commands=
	fi

	if [[ $word == -* ]]; then
		choices=$(sed -n 's/^  \(-., \|    \)\(--[a-z0-9_-]*\).*/\2/p' <<<"$help")
	elif [[ $tool == *pcapture && ($previous == -e || $previous == --event) ]]; then
		choices=$(pevents --list -- "$word" 2>/dev/null | awk '{ print $1 }')
	else
		choices=$commands
	fi
	mapfile -t COMPREPLY < <(prefix=$word awk 'NF && index($0, ENVIRON["prefix"]) == 1 ||
		NF && ENVIRON["prefix"] == ""' <<<"$choices")
}

complete -o default -F _perfpipe pbuildid pcapture pctxsw pdecode pevents pfetch presult
