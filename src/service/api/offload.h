/* A reply that has to wait for the network is made on a thread of its own, off the event loop. */
#pragma once

#include "api/exchange.h"

/*
 * The reply is *reply, with the exchange's `status` if it has one; or else its spool, if it has a
 * `reply_type`; or else 204.
 */
typedef int offload_function(const struct exchange *exchange, json_t **reply, struct error *err);

/* For a handler to return. Only so many offloads run at once; past that the error is "busy". */
int offload_start(struct exchange *exchange, offload_function *function, struct error *err);

void offload_free(struct offload *offload);
