/* Recent replies, kept so that asking again for one that has not changed costs no quota. */
#pragma once

#include <pthread.h>

#include "http/client.h"

#define ETAG_SLOTS 256

struct etag_entry {
	char *key, *etag;
	char *link; /* the Link header, which a 304 need not repeat */
	struct buf body;
};

struct etag_cache {
	pthread_mutex_t lock;
	struct etag_entry slots[ETAG_SLOTS];
};

#define auto_etag_entry auto_with(etag_entry_release)

/* Copies the entry for `key`. Its `etag` is NULL if there is none. */
void etag_find(struct etag_cache *cache, const char *key, struct etag_entry *copy);

/* Keeps a 200 that has an ETag and is small. Makes a 304 into the 200 that `known` holds. */
void etag_apply(struct etag_cache *cache, const char *key, const struct etag_entry *known,
		struct http_reply *reply);

void etag_entry_release(struct etag_entry *entry);
void etag_cache_release(struct etag_cache *cache);
