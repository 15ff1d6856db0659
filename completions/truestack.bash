# shellcheck shell=bash
# Completion for truestack. Commands, options and their values are read from its --help, so they
# are always those of the program that is being completed.

# _truestack_section HEADING: the first word of each entry under that heading of $help.
_truestack_section() {
	sed -n "/^$1:/,/^\$/s/^  \([a-z][a-z-]*\) .*/\1/p" <<<"$help"
}

# Prints each option of $help on a line: its name, its argument's name or `-`, and its description.
_truestack_options() {
	awk '
	function flush(  i) {
		for (i = 1; i <= count; i++)
			print names[i], argument, text
		count = 0
	}
	/^ +-/ && !/^        / {
		flush()
		sub(/^ +/, "")
		text = match($0, /  /) ? substr($0, RSTART) : ""
		argument = "-"
		for (i = split(substr($0, 1, length($0) - length(text)), words, ",? "); i; i--)
			if (words[i] ~ /^-/)
				names[++count] = words[i]
			else
				argument = words[i]
		next
	}
	/^        / { text = text $0; next }
	{ flush() }
	END { flush() }' <<<"$help"
}

_truestack_offer() {
	mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$1" -- "${current#"${2-}"}")
}

# _truestack_value OPTION ARGUMENT DESCRIPTION
_truestack_value() {
	local choices list='[a-z][a-z-]*((, ?| or )[a-z][a-z-]*)+'

	[[ $3 =~ $list ]] && choices=${BASH_REMATCH[0]// or / }
	case $2 in
	FILE) compopt -o default ;;
	DIR) compopt -o dirnames ;;
	PID\[*) _truestack_offer "$(cd /proc && echo [0-9]*)" "${current%"${current##*,}"}" ;;
	NAME) [ "$1" != --user ] || _truestack_offer "$(compgen -u)" ;;
	KEYS) _truestack_offer "${choices//,/ }" "${current%"${current##*,}"}" ;;
	FORMAT | MODE | VIEW | SOURCE | EVENT)
		_truestack_offer "$(_truestack_section Formats | grep . || echo "${choices//,/ }")"
		;;
	[a-z]*) _truestack_offer "$2" ;;
	esac
}

# _truestack_command INDEX: completes the profiled command, which starts at that word.
_truestack_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)) && [[ $current != */* ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$current")
	else
		compopt -o default
	fi
}

_truestack() {
	local program=${1/#\~\//$HOME/} current=$2 previous=$3
	local help index name argument text names='' actions

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [ "${COMP_WORDS[1]}" = help ]; then
		help=$("$program" --help 2>/dev/null)
		actions=$(_truestack_section Commands)
	else
		help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null)
		((COMP_CWORD > 2)) || actions=$(_truestack_section Actions)
	fi
	for ((index = 2; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- && $help == *'-- COMMAND'* ]]; then
			_truestack_command $((index + 1))
			return
		fi
	done
	# bash splits --format=json into three words.
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	while read -r name argument text; do
		if [[ $name == "$previous" && $argument != - ]]; then
			_truestack_value "$name" "$argument" "$text"
			return
		fi
		names+=" $name"
	done < <(_truestack_options)
	if [[ $current == -* ]]; then
		_truestack_offer "$names"
	elif [ -n "${actions-}" ]; then
		_truestack_offer "$actions"
	else
		compopt -o default
	fi
}

complete -F _truestack truestack
