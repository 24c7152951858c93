/*
 * All that a guest can do: send its driver a call, as one message on a SOCK_SEQPACKET socket.
 *
 * A call is NAME NUL NUMBER NUL PATH NUL DATA. "stdout", "stderr", "exit" and "out-of-memory" have
 * no answer. The rest are those of files.c, and the answer is CODE NUL DATA: either no code and the
 * result, or a code such as ENOENT and a message.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CALL_MAX_DATA 65536 /* CHUNK, in prelude.js */
#define CALL_MAX_SIZE (CALL_MAX_DATA + PATH_MAX + 64)

/* Borrows from the message. */
struct call {
	const char *name;
	int64_t number;
	const char *path;
	const char *data;
	size_t len;
};

/* The message is not trusted. A NUL must follow it, and so follows the call's data too. */
bool call_decode(const char *message, size_t len, struct call *call);
