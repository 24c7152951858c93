/* The kinds of descriptor that a ferry can carry, and their stand-ins at its other end. */
#pragma once

enum mooring {
	MOORING_SOURCE, /* a file, or the reading end of a pipe */
	MOORING_SINK,
	MOORING_STREAM,
	MOORING_PACKETS,
	MOORING_LISTENER,
	/* For a listener: the ferry connects to it, and another process accepts. */
	MOORING_STAND_IN,
};

enum mooring mooring_of(int fd);

/* The kind of the ferry's own end of a stand-in for `kind`. */
enum mooring mooring_opposite(enum mooring kind);

/* Makes a stand-in, *theirs, for a descriptor of this kind. Returns the ferry's end, or -1. */
int mooring_imitate(enum mooring kind, int *theirs);

/* Returns a new connection to a stand-in for a listener, or -1. */
int mooring_call(int stand_in);
