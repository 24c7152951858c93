/* A reply that has to wait for the network is made on a thread of its own, off the event loop. */
#pragma once

#include "server/exchange.h"

typedef int errand_function(const struct exchange *exchange, json_t **reply, struct error *err);

/* For a handler to return. Only a few errands run at once; past that the error is "busy". */
int errand_start(struct exchange *exchange, errand_function *function, struct error *err);

void errand_free(struct errand *errand);
