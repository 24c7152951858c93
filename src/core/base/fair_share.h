/*
 * How something scarce is divided among holders who have names. One may take more only while it
 * holds less than is left, so a lone holder has half, and still leaves some. Safe from any thread.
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
