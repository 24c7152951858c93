/*
 * Divides something scarce among named holders. A holder may take more only while it has less than
 * the amount that is still free. So one holder can get half of the total, a second can get half of
 * the rest, and some is always left for a newcomer. Safe from any thread.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Owns memory only while something is taken. */
struct fair_share {
	pthread_mutex_t lock;
	int64_t left;
	struct holding {
		char *holder;
		int64_t amount;
	} *items;
	size_t count;
};

void fair_share_init(struct fair_share *share, int64_t total);

/* False if `holder` has its share already. */
bool fair_share_take(struct fair_share *share, const char *holder, int64_t amount);

void fair_share_give_back(struct fair_share *share, const char *holder, int64_t amount);
