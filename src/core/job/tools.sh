#!/bin/sh
# Links the newest installed match for each NAME=VERSION as ~/.tools/NAME, which later steps have on
# their PATH. Failing that, the version already on the PATH will do if it matches.
set -eu

# Files in the project could make a program claim another version.
cd /

# Prints "VERSION DIRECTORY" for each whole installation in a folder of the tool cache.
cached() {
	for dir in "$RUNNER_TOOL_CACHE/$1"/*/"$2"; do
		if [ -d "$dir/bin" ] && [ -e "$dir.complete" ]; then
			echo "$(basename "${dir%/*}") $dir"
		fi
	done
}

rustup_toolchains() {
	for dir in "${RUSTUP_HOME:-$HOME/.rustup}"/toolchains/*; do
		[ ! -x "$dir/bin/rustc" ] || echo "$("$dir/bin/rustc" --version | cut -d ' ' -f 2) $dir"
	done
}

# The runner's image files Java and PyPy under x64 on any processor.
installed() {
	case $1 in
	java) cached Java_Temurin-Hotspot_jdk x64 ;;
	pypy) cached PyPy x64 ;;
	python) cached Python "$arch" ;;
	ruby) cached Ruby "$arch" ;;
	rust) cached rust "$arch" && rustup_toolchains ;;
	*) cached "$1" "$arch" ;;
	esac | sort -V
}

default_version() {
	case $1 in
	go) go version ;;
	java) java -version 2>&1 | sed -En 's/.* version "(1\.)?([^"]*)".*/\2.0.0/p' ;;
	python) python3 --version ;;
	rust) rustc --version | cut -d ' ' -f 2 | grep -v - ;;
	*) "$1" --version ;;
	esac 2>/dev/null </dev/null | grep -Eo '[0-9]+(\.[0-9]+){1,2}' | head -n 1
}

# "3.1" is met by 3.1.4, but not by 3.13.0 or 3.1.5-rc.1.
meets() {
	case $1 in
	"$2") return 0 ;;
	*-[a-z]*) return 1 ;;
	"$2"[.+-]*) return 0 ;;
	esac
	return 1
}

newest_match() {
	installed "$1" | while read -r version dir; do
		! meets "$version" "$2" || echo "$dir"
	done | tail -n 1
}

refuse() {
	present=$({ installed "$1" | cut -d ' ' -f 1 && default_version "$1"; } | sort -uV | xargs)
	echo "$1 $2 is not on this runner (present: $(echo "${present:-none}" | sed 's/ /, /g'));" \
		"change 'tools' in .github/ranproof.yml" >&2
	exit 1
}

case $(uname -m) in aarch64) arch=arm64 ;; *) arch=x64 ;; esac
# In a workspace, an earlier run has left its own.
rm -rf "$HOME/.tools"
mkdir "$HOME/.tools"
for tool; do
	name=${tool%%=*} wanted=${tool#*=}
	found=$(newest_match "$name" "$wanted")
	if [ -n "$found" ]; then
		ln -s "$found" "$HOME/.tools/$name"
	elif ! meets "$(default_version "$name")" "$wanted"; then
		refuse "$name" "$wanted"
	elif [ "$name" = java ]; then
		# JAVA_HOME points here in either case.
		java=$(readlink -f "$(command -v java)")
		ln -s "${java%/bin/java}" "$HOME/.tools/java"
	fi
done
