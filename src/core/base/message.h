/* Messages on a Unix socket, which may carry descriptors. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

#define MESSAGE_MAX_FDS 2

/* Sends copies of the `count` descriptors with the data, which may not be empty. */
int message_send(int socket, const void *data, size_t len, const int *fds, size_t count,
		 struct error *err);

/*
 * Returns the message's length, or 0 if the peer has hung up. Fills `fds` with the descriptors that
 * came, which the caller closes, and then with -1.
 */
ssize_t message_receive(int socket, void *data, size_t size, int *fds, size_t count,
			struct error *err);
