/*
 * Deliveries on their way to the disk. One thread stores all that arrived during its last sync in
 * one commit, so the rate of deliveries is not bound by the rate of syncs.
 */
#pragma once

#include "runs/engine.h"

#define DELIVERY_WORK "delivery"

/* A delivery that has been checked, and is worth storing. */
struct arrival {
	char *guid, *digest, *repo, *payload;
	int64_t wait_ms; /* until a worker should look at it */

	struct inbox *inbox; /* NULL until inbox_add() */
	struct arrival *next;
	bool settled, fresh;
	struct error *fault;
};

#define auto_arrival auto_with(arrival_release)

struct inbox {
	struct engine *engine;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	struct arrival *queue, **end;
	bool started, stopping;
};

/* Stores a chain of arrivals in one durable commit. Each is `fresh` unless it is a repeat. */
int arrivals_store(struct engine *engine, struct arrival *first, struct error *err);

int inbox_start(struct inbox *inbox, struct engine *engine, struct error *err);

/* Borrows `arrival`. Once it is settled, the engine's observer is told of its GUID. */
void inbox_add(struct inbox *inbox, struct arrival *arrival);

/* Whether it is on the disk, or has failed to get there. */
bool arrival_is_settled(const struct arrival *arrival);

/* Blocks until it is settled. Returns 1, or 0 for a repeat. */
int arrival_await(const struct arrival *arrival, struct error *err);

/* Waits for it to be settled first, if it was added. */
void arrival_release(struct arrival *arrival);

/* Call once no more can be added. */
void inbox_release(struct inbox *inbox);
