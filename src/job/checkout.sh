#!/bin/sh
# Checks out a commit from /source. Arguments: COMMIT DEPTH URL SUBMODULES LFS
set -eu
commit=$1 depth=$2 url=$3 submodules=$4 lfs=$5
[ "$depth" != 0 ] || depth=

# /source belongs to another user. Git trusts that only from a configuration file.
export GIT_CONFIG_GLOBAL=/tmp/gitconfig GIT_LFS_SKIP_SMUDGE=1
git config --global safe.directory /source

git -c init.defaultBranch=main init -q
git remote add origin "$url"
git fetch -q --no-tags ${depth:+--depth "$depth"} /source "refs/ranproof/$commit"
git -c advice.detachedHead=false checkout -q "$commit"
if [ "$lfs" = true ]; then
	[ ! -d /source/lfs/objects ] || { mkdir -p .git/lfs && cp -R /source/lfs/objects .git/lfs/; }
	git lfs install --local --skip-repo >/dev/null
	git lfs checkout >/dev/null
fi
if [ "$submodules" = true ]; then
	git submodule -q update --init --recursive ${depth:+--depth "$depth"}
fi
