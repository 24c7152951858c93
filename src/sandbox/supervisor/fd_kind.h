/* The kinds of descriptor that a ferry can carry, and their stand-ins at its other end. */
#pragma once

enum fd_kind {
	FD_KIND_SOURCE, /* a file, or the reading end of a pipe */
	FD_KIND_SINK,
	FD_KIND_STREAM,
	FD_KIND_PACKETS,
	FD_KIND_LISTENER,
	/* For a listener: the ferry connects to it, and another process accepts. */
	FD_KIND_CONNECT_TARGET,
};

enum fd_kind fd_kind_of(int fd);

/* The kind of the ferry's own end of a stand-in for `kind`. */
enum fd_kind fd_kind_opposite(enum fd_kind kind);

/* Makes a stand-in, *theirs, for a descriptor of this kind. Returns the ferry's end, or -1. */
int fd_kind_recreate(enum fd_kind kind, int *theirs);

/* Returns a new connection to a stand-in for a listener, or -1. */
int fd_kind_connect(int target);
