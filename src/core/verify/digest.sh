#!/bin/sh
# Standard input: paths. Prints a line for each, with a checksum, or "-" if it is no regular file.
# A last line stands for the names of all the tracked files that differ from git's index.
set -e
export LC_ALL=C
cat >/tmp/digested

# git is the one program with a checksum that every sandbox for a fix has.
checksum() {
	GIT_DIR=/dev/null git hash-object --no-filters "$@"
}

while IFS= read -r path; do
	[ ! -f "$path" ] || [ -L "$path" ] || printf './%s\n' "$path"
done </tmp/digested >/tmp/regular
checksum --stdin-paths </tmp/regular >/tmp/sums
awk 'BEGIN { while ((getline path < "/tmp/regular") > 0) getline sum[path] < "/tmp/sums" }
	{ print (("./" $0) in sum) ? substr(sum["./" $0], 1, 12) : "-" }' /tmp/digested

# A copy of a tree keeps only sizes and times of writing, so git is to go by those.
{ [ ! -d .git ] || git -c core.checkStat=minimal -c core.trustctime=false ls-files --modified; } |
	checksum --stdin
