/* The kinds of descriptor that fd_mux.h can carry, and how each is recreated at the other end. */
#pragma once

enum fd_kind {
	FD_KIND_SOURCE, /* a file, or the reading end of a pipe */
	FD_KIND_SINK,
	FD_KIND_STREAM,
	FD_KIND_PACKETS,
	FD_KIND_LISTENER,
	/* A recreated listener: the multiplexer connects to it, and another process accepts. */
	FD_KIND_CONNECT_TARGET,
};

enum fd_kind fd_kind_of(int fd);

/* The kind of the end that the multiplexer keeps when it recreates a descriptor of `kind`. */
enum fd_kind fd_kind_opposite(enum fd_kind kind);

/* Makes a descriptor of this kind in *theirs. Returns the end that the multiplexer keeps, or -1. */
int fd_kind_recreate(enum fd_kind kind, int *theirs);

/* Returns a new connection to a recreated listener, or -1. */
int fd_kind_connect(int target);
