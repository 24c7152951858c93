/*
 * How something scarce is divided among holders who have names. One may take more only while it
 * holds less than is left, so a lone holder has half, and still leaves some. Safe from any thread.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Owns memory only while something is taken. */
struct rations {
	pthread_mutex_t lock;
	int64_t left;
	struct ration {
		char *holder;
		int64_t amount;
	} *items;
	size_t count;
};

void rations_init(struct rations *rations, int64_t total);

/* False if `holder` has its share already. */
bool rations_take(struct rations *rations, const char *holder, int64_t amount);

void rations_give_back(struct rations *rations, const char *holder, int64_t amount);
