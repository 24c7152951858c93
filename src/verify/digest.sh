#!/bin/sh
# Standard input: paths. Prints a line for each, with its checksum, or "-" if it is no regular file.
# A last line stands for the names of all the tracked files that differ from git's index.
export LC_ALL=C
cat >/tmp/digested
while IFS= read -r path; do
	[ ! -f "$path" ] || [ -L "$path" ] || printf './%s\0' "$path"
done </tmp/digested | xargs -0 cksum /dev/null >/tmp/sums
awk 'NR == FNR { sum = $1; sub(/^[^\/]*\//, ""); sums[$0] = sum; next }
	{ print ($0 in sums) ? sums[$0] : "-" }' /tmp/sums /tmp/digested || exit

# A copy of a tree keeps only sizes and times of writing, so git is to go by those.
{ [ ! -d .git ] || git -c core.checkStat=minimal -c core.trustctime=false ls-files --modified; } | cksum
