/*
 * How the connections are divided among previews. One may take another only while it holds fewer
 * than are left, so a lone preview has plenty and still leaves some. Safe from any thread.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* Each has a thread. More wait their turn. */
#define MAX_VISITS 1024

struct shares {
	pthread_mutex_t lock;
	const char *holders[MAX_VISITS]; /* a run's id for each connection, in no order */
	size_t count;
};

/* Borrows `run` until the same pointer is given back. Fails with "preview_busy". */
int shares_take(struct shares *shares, const char *run, struct error *err);

void shares_give_back(struct shares *shares, const char *run);
