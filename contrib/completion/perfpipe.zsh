#compdef pbuildid pcapture pctxsw pdecode pevents pfetch presult
# Completion for all the perfpipe tools. It reads their --help, so it cannot go out of date.

setopt local_options extended_glob
local -a help commands options
local line dashes=${words[(i)--]}

# What follows "pcapture --" is a command of its own.
if (( dashes < CURRENT )); then
	shift $dashes words
	(( CURRENT -= dashes ))
	_normal
	return
fi

help=("${(@f)$($words[1] --help 2>/dev/null)}")
for line in $help; do
	[[ $line == (#b)'  '([a-z][a-z-]#)'  '' '#(*) ]] && commands+=("$match[1]:$match[2]")
done
if (( CURRENT > 2 && ${commands[(I)${(b)words[2]}:*]} )); then
	help=("${(@f)$($words[1] $words[2] --help 2>/dev/null)}")
	commands=()
fi

if [[ $PREFIX == -* ]]; then
	for line in $help; do
		[[ $line == (#b)'  '(-?,|'   ')' '(--[a-z0-9_-]##)(' '[^ ]##|)' '#(*) ]] &&
			options+=("$match[2]:$match[4]")
	done
	_describe option options
elif (( $#commands )); then
	_describe command commands
else
	_files
fi
