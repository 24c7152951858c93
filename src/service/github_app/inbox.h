/*
 * Deliveries on their way to the disk. One thread stores all that arrived during its last sync in
 * one commit, so the rate of deliveries is not bound by the rate of syncs.
 */
#pragma once

#include "runs/service.h"

#define DELIVERY_WORK "delivery"

/* A delivery that has been checked, and is worth storing. */
struct pending_delivery {
	char *guid, *digest, *repo, *payload;
	int64_t wait_ms; /* until a worker should look at it */

	struct inbox *inbox; /* NULL until inbox_add() */
	struct pending_delivery *next;
	bool done, is_new;
	struct error *fault;
};

#define auto_pending_delivery auto_with(pending_delivery_release)

struct inbox {
	struct service *service;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	struct pending_delivery *queue, **end;
	bool started, stopping;
};

/* Stores a linked list of deliveries in one durable commit, and sets each one's `is_new`. */
int pending_deliveries_store(struct service *service, struct pending_delivery *first,
			     struct error *err);

int inbox_start(struct inbox *inbox, struct service *service, struct error *err);

/* Borrows `pending`. When it is done, the service's observer is told its GUID. */
void inbox_add(struct inbox *inbox, struct pending_delivery *pending);

/* Whether it is on the disk, or has failed to get there. */
bool pending_delivery_is_done(const struct pending_delivery *pending);

/* Blocks until it is done. Returns 1, or 0 if it repeats an earlier delivery. */
int pending_delivery_await(const struct pending_delivery *pending, struct error *err);

/* If it was added to an inbox, this first waits until it is done. */
void pending_delivery_release(struct pending_delivery *pending);

/* Call once no more can be added. */
void inbox_release(struct inbox *inbox);
