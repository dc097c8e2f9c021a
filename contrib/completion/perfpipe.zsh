#compdef pbuildid pcapture pctxsw pdecode pevents pfetch presult
# Completion for all the perfpipe tools. It asks them, so it cannot go out of date.

setopt local_options extended_glob
local -a help commands options values command=($words[1])
local line previous=$words[CURRENT-1] dashes=${words[(i)--]}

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
	command+=($words[2])
	help=("${(@f)$($command --help 2>/dev/null)}")
	commands=()
fi

# A wrong value gets the list of the right ones, and --help keeps the command from running.
if [[ $command == *pcapture && $previous == (-e|--event) ]]; then
	values=(${(f)"$(pevents --list 2>/dev/null | awk '$2 != "metric" { print $1 }')"})
elif [[ $previous == -?* && $($command --help $previous '?' 2>&1) == (#b)*' is not one of '(*)'; see '* ]]; then
	values=(${(s:, :)match[1]})
fi

if (( $#values )); then
	compadd -a values
elif [[ $PREFIX == -* ]]; then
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
