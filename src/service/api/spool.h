/* A body that may be too large for memory, either way, waits in a nameless file in `data_dir`. */
#pragma once

#include "api/offload.h"

#define SPOOL_TURNS 4

/* Gives the exchange its spool. A request's body then goes there, and not into `body`. */
int spool_open(struct exchange *exchange, struct error *err);

int spool_add(struct exchange *exchange, const char *data, size_t len, struct error *err);

/* Runs an offload's function that writes the reply to the spool, and counts what it wrote. */
int spool_fill(struct exchange *exchange, offload_function *fill, struct error *err);

/* Replies with all that is in it. */
int spool_reply(struct exchange *exchange, const char *type, struct error *err);

void spool_release(struct exchange *exchange);
