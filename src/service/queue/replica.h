/*
 * The thread of a service that shares its store with others. It sends heartbeats, frees the work of
 * replicas that have died, and exchanges news with the rest. News carries no data: it is only a
 * reason to look at the store again.
 */
#pragma once

#include "store/db.h"

enum news {
	NEWS_WORK = 'w',   /* a row of work may be due */
	NEWS_CHANGE = 'c', /* the subject has changed */
	NEWS_ENDING = 'e', /* the subject is done */
	NEWS_ANY = '*',    /* some news may have been missed */
};

/* Called from any thread. */
typedef void news_listener(void *context, enum news news, const char *subject);

struct replica;

/* Borrows its arguments. */
struct replica *replica_new(struct db *db, const char *url, news_listener *listener, void *context);

int replica_start(struct replica *replica, struct error *err);

/* Tells every replica, this one included, once any transaction of this thread's is over. */
void replica_tell(struct replica *replica, enum news news, const char *subject);

/* From now on it claims only the work that is pinned to it. */
void replica_drain(struct replica *replica);

/* Hands whatever work it has to the others. Call once its workers have stopped. */
void replica_stop(struct replica *replica);

void replica_free(struct replica *replica);
