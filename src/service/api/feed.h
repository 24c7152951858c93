/*
 * A reply that is made from a run's stored events, as fast as the client takes it. The pool fills a
 * batch, the event loop sends it, and so on. The credential is confirmed before each batch.
 */
#pragma once

#include "api/exchange.h"
#include "store/events.h"

/* The first member of its handler's state. */
struct feed {
	char *id; /* the run's */
	struct job job;
	struct event_cursor cursor;
	struct buf pending; /* the batch */
	size_t sent;        /* of its bytes */
	size_t events_read; /* for it */
	bool ended;         /* if set, this batch is the last */
};

/* Opens the run that the path names. */
int feed_open(struct exchange *exchange, struct feed *feed, struct error *err);

/* Like event_cursor_next(), but counts toward feed_is_full(). */
int feed_next(struct feed *feed, struct event *event, struct error *err);

/* Whether the batch is large enough, or has had the thread for long enough. */
bool feed_is_full(const struct feed *feed);

/*
 * Replies with the feed in the exchange's state, and returns 0. `fill` is called on the pool for
 * each batch, and may sleep if it has added nothing. Its error cuts the reply off where the client
 * can tell.
 */
int feed_reply(struct exchange *exchange, handler *fill, const char *type);

void feed_release(void *state);
