# shellcheck shell=bash
# Completion for ranproof. _ranproof_level sets `actions`, and `options` to the value that each takes.

# _ranproof_offer TYPED WORD...: bash replaces only what follows a colon.
_ranproof_offer() {
	local typed=$1 word kept=

	shift
	[[ $typed != *:* || $COMP_WORDBREAKS != *:* ]] || kept=${typed%:*}:
	for word; do
		[[ $word != "$typed"* ]] || COMPREPLY+=("${word#"$kept"}")
	done
}

# _ranproof_value KIND TYPED
_ranproof_value() {
	local -a found

	case $1 in
	FILE) compopt -o default ;;
	DIR) compopt -o dirnames ;;
	TASK) mapfile -t found < <(ranproof tasks 2>/dev/null) ;;
	'one of '*) read -ra found <<<"${1#one of }" ;;
	esac
	_ranproof_offer "$2" "${found[@]%% *}"
}

_ranproof() {
	local line=${COMP_LINE:0:COMP_POINT} level='' typed='' previous word
	local -a words actions
	local -A options

	# COMP_WORDS is split at = and :, which options and their values hold.
	read -ra words <<<"$line"
	if [[ $line != *[[:space:]] ]]; then
		typed=${words[-1]}
		unset 'words[-1]'
	fi
	previous=${words[-1]}
	COMPREPLY=()
	_ranproof_level ''
	for word in "${words[@]:1}"; do
		if [[ $word == -- ]]; then
			compopt -o default
			[[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$typed")
			return
		elif [[ ${#actions[@]} != 0 && $level$word != help ]]; then
			level=${level:+$level }$word
			_ranproof_level "$level"
		fi
	done
	if [[ $typed == --*=* ]]; then
		_ranproof_value "${options[${typed%%=*}]-}" "${typed#*=}"
	elif [[ ${options[$previous]-} ]]; then
		_ranproof_value "${options[$previous]}" "$typed"
	elif [[ $typed == -* ]]; then
		_ranproof_offer "$typed" "${!options[@]}"
	elif [[ ${#actions[@]} != 0 ]]; then
		_ranproof_offer "$typed" "${actions[@]}"
	else
		compopt -o default
	fi
}

complete -F _ranproof ranproof
