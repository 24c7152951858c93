/*
 * Runs handlers off the event loop, which must never wait for the store or the network.
 *
 * The loop suspends the connection, and from then until it is resumed, the exchange belongs to one
 * other thread at a time. A handler that sleeps holds no thread, and is queued again when it wakes.
 */
#pragma once

#include "api/exchange.h"

int dispatch_start(struct server *server, struct error *err);

/*
 * For the event loop. Suspends the connection, and has the pool confirm the credential and call
 * `step`. The connection is resumed when that has failed, or has returned without asking for one of
 * the two things below. If this succeeds, the caller must not touch the exchange again.
 */
int dispatch_to_pool(struct exchange *exchange, handler *step, struct error *err);

/*
 * For a handler on the pool, which must then return 0. It is called again when what it subscribed
 * to changes, or at `deadline` (monotonic). False if that has passed, or the server is stopping.
 */
bool dispatch_sleep(struct exchange *exchange, int64_t deadline);

/* Likewise, but `step` is called on a thread of its own, where it may wait for the network. */
void dispatch_to_own_thread(struct exchange *exchange, handler *step);

/* For a handler on the event loop that has another thread finish its work, and then resume it. */
int dispatch_suspend(struct exchange *exchange, struct error *err);
void dispatch_resume(struct exchange *exchange);

/* Refuses to suspend any more connections, and waits until all have been resumed. */
void dispatch_stop(struct server *server);
