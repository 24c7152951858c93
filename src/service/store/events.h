/* A run's events in the store. */
#pragma once

#include "store/db.h"
#include "wire/event.h"

/*
 * Appends encoded events, of which the last has the number `last`. Fails with "lease_lost" unless
 * they follow on from those that are stored.
 */
int events_append(struct db *db, const char *id, const struct buf *events, int64_t last,
		  struct error *err);

/* For a run whose events are damaged. */
int events_delete(struct db *db, const char *id, struct error *err);

/* Returns 1 if an append of just these has been stored, though it seemed to fail; else 0. */
int events_are_stored(struct db *db, const char *id, const struct buf *events, int64_t last,
		      struct error *err);

/* The number of the last event stored, or 0. */
int events_count(struct db *db, const char *id, int64_t *count, struct error *err);

/* Returns 1 if that one ends the job, else 0. */
int events_have_ended(struct db *db, const char *id, struct error *err);

/* Reads a run's events in order, holding the store only for a moment at a time. */
struct event_cursor {
	struct db *db;
	const char *id; /* borrowed */
	int64_t after;  /* the last event read, or the one to resume after */
	struct buf batch;
	size_t used;
};

#define auto_cursor auto_with(event_cursor_release)

/* Returns 1, or 0 if there are no more yet. The event lasts until the next call. */
int event_cursor_next(struct event_cursor *cursor, struct event *event, struct error *err);

void event_cursor_release(struct event_cursor *cursor);
