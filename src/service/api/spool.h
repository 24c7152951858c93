/* A request or reply that may be too large for memory waits in an unlinked file in `data_dir`. */
#pragma once

#include "api/exchange.h"

/* A reply's size is known only once it is written, so only this many are written at once. */
#define SPOOL_WRITERS 4

/* Gives the exchange its spool. A request's body then goes there, and not into `body`. */
int spool_open(struct exchange *exchange, struct error *err);

int spool_add(struct exchange *exchange, const char *data, size_t len, struct error *err);

/* Writes a reply's body to the exchange's spool. */
typedef int spool_writer(const struct exchange *exchange, struct error *err);

/* Opens the spool, and replies with what `writer` puts in it. For a request's own thread. */
int spool_reply(struct exchange *exchange, spool_writer *writer, const char *type,
		struct error *err);

void spool_release(struct exchange *exchange);
