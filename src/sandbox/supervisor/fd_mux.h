/*
 * The descriptor multiplexer carries a socket of step messages over a plain byte stream, to a
 * kernel that cannot be handed our descriptors. One runs at each end. A descriptor that is sent
 * through the socket comes out as a new one of the same kind, and the data that then passes through
 * it is carried too. A file comes out as a pipe. Neither end trusts the other.
 */
#pragma once

#include "base/buf.h"

struct fd_mux_transport {
	int in, out;

	/*
	 * Removes any framing from the input: moves what it can from `raw` to `plain`. May be NULL.
	 */
	void (*unwrap)(struct buf *raw, struct buf *plain);

	/* True in the container. There a message waits until earlier output has been delivered. */
	bool inner;
};

/* Exits when the stream ends, or the peer of `messages` hangs up. */
_Noreturn void fd_mux_main(const struct fd_mux_transport *transport, int messages);
