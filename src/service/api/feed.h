/* A reply that is made from a run's stored events as fast as the client takes it. */
#pragma once

#include "api/exchange.h"
#include "store/events.h"

struct feed;

/*
 * Adds to `pending`, and returns 1; or returns 0, having either set `ended` or put the exchange to
 * sleep. An error cuts the reply off in a way that the client can see.
 */
typedef int feed_filler(struct feed *feed, struct error *err);

struct feed {
	struct exchange *exchange;
	feed_filler *fill;
	char *id;
	struct job job;
	struct event_cursor cursor;
	struct buf pending;
	size_t sent;
	bool ended;

	/* For the filler. */
	int step;
	enum stream stream;
	char *last_state;
};

#define auto_feed auto_with(feed_release)

/* A feed of the run that the path names. */
int feed_open(struct exchange *exchange, feed_filler *fill, struct feed **feed, struct error *err);

/* Takes over `feed`. Worth 0. */
int feed_reply(struct feed *feed, const char *type);

void feed_release(struct feed **feed);
