/*
 * A ferry carries a socket of notes over a plain stream of bytes, to a kernel that cannot be handed
 * our descriptors. There is one at each end. A descriptor that is sent through the socket comes out
 * as a new one of its kind, and what then passes through that is carried too. A file comes out as a
 * pipe. Neither end trusts the other.
 */
#pragma once

#include "base/buf.h"

struct fd_mux_transport {
	int in, out;

	/* Moves what it can from `raw` to `plain`, if what comes in is wrapped. May be NULL. */
	void (*unwrap)(struct buf *raw, struct buf *plain);

	/* The command's end, where a note waits until all earlier output has been delivered. */
	bool inner;
};

/* Exits when the stream ends, or the peer of `messages` hangs up. */
_Noreturn void fd_mux_main(const struct fd_mux_transport *transport, int messages);
