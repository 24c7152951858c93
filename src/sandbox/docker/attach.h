/* A container's standard input and output, as Docker relays them. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Returns a socket, whose closing ends the container's input. Call before starting it. */
int attach_open(const char *socket, const char *container, struct error *err);

/* Takes Docker's framing off what has been read from that socket. */
void attach_unwrap(struct buf *raw, struct buf *plain);
