_ranproof_tasks() {
	local -a tasks=(${${(f)"$(ranproof tasks 2>/dev/null)"}%% *}) expl

	_wanted tasks expl task compadd -a tasks
}

_ranproof() {
	local level
	local -a actions specs

	_ranproof_level ''
	while (($#actions && CURRENT > 2)); do
		[[ $level$words[2] == help ]] || level=${level:+$level }$words[2]
		shift words
		((CURRENT--))
		actions=()
		_ranproof_level $level
	done
	[[ -n $level ]] || specs=('--version[print the version]')
	if (($#actions)) && [[ $PREFIX != -* ]]; then
		_describe command actions
	else
		_arguments -S $specs '--help[say how to use it]' '*:argument:_files'
	fi
}

_ranproof "$@"
