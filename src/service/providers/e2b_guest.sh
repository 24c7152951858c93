#!/bin/sh
# What we do in an E2B sandbox, as root. Any action can be repeated, since its answer can be lost.
# Arguments: prepare | start | cancel | read OFFSET COUNT
set -eu
cd ranproof

# The supervisor's standard output holds this lock for as long as it lives.
is_running() {
	! flock --nonblock --shared events true
}

case $1 in
prepare)
	for program in flock setsid tar tail head; do
		command -v "$program" >/dev/null || { echo "there is no $program" >&2 && exit 1; }
	done
	# Given no arguments, a supervisor that suits this machine exits 2.
	chmod +x supervisor
	./supervisor 2>/dev/null || [ $? = 2 ] || { echo "the supervisor cannot run" >&2 && exit 1; }
	for part in source dir; do
		[ -e "$part.tar" ] || continue
		mkdir -p "$part"
		tar -x --no-same-owner -f "$part.tar" -C "$part"
	done
	;;
start)
	exec >>events
	flock --nonblock 1 && mkdir started 2>/dev/null || exit 0
	set -- --confine namespaces --scratch "$PWD/scratch"
	[ ! -d source ] || set -- "$@" --source "$PWD/source"
	[ ! -d dir ] || set -- "$@" --dir "$PWD/dir"
	# shellcheck disable=SC2016
	setsid --fork sh -c 'echo $$ >pid; exec ./supervisor "$@"' sh "$@" <job 2>/dev/null
	;;
cancel)
	# The supervisor may be only starting, or just ending. We ask again until it has gone.
	! is_running || kill -TERM "$(cat pid)" || true
	;;
read)
	# Exits 3 if the file had stopped growing before it was read.
	is_running && status=0 || status=3
	tail -c "+$(($2 + 1))" events | head -c "$3"
	exit "$status"
	;;
esac
