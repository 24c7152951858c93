#!/bin/sh
# Links the newest match for each NAME=VERSION in the tool cache as ~/.tools/NAME, which later
# steps have on their PATH. Failing that, the version already on the PATH will do if it matches.
set -eu

cached_versions() {
	for dir in "$RUNNER_TOOL_CACHE/$1"/*/"$arch"; do
		[ ! -d "$dir" ] || basename "$(dirname "$dir")"
	done | sort -V
}

default_version() {
	case $1 in
	python) python3 --version ;;
	rust) rustc --version ;;
	go) go version ;;
	java) java -version 2>&1 ;;
	*) "$1" --version ;;
	esac 2>/dev/null | grep -Eo '[0-9]+(\.[0-9]+)+' | head -n 1
}

# "3.1" is met by 3.1.4, but not by 3.13.0.
meets() {
	case $1 in "$2" | "$2"[.+-]*) return 0 ;; esac
	return 1
}

case $(uname -m) in aarch64) arch=arm64 ;; *) arch=x64 ;; esac
mkdir -p "$HOME/.tools"
for tool; do
	name=${tool%%=*} wanted=${tool#*=} found=
	case $name in
	python) folder=Python ;;
	pypy) folder=PyPy ;;
	ruby) folder=Ruby ;;
	java) folder=Java_Temurin-Hotspot_jdk ;;
	*) folder=$name ;;
	esac
	present=$(cached_versions "$folder")
	for version in $present; do
		! meets "$version" "$wanted" || found=$version
	done
	if [ -n "$found" ]; then
		ln -s "$RUNNER_TOOL_CACHE/$folder/$found/$arch" "$HOME/.tools/$name"
		continue
	fi
	default=$(default_version "$name")
	! meets "$default" "$wanted" || continue
	present=$(printf '%s\n' "$present" "$default" | sort -uV | xargs | sed 's/ /, /g')
	echo "$name $wanted is not on this runner (present: ${present:-none});" \
		"change 'tools' in .github/ranproof.yml" >&2
	exit 1
done
