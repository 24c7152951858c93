#include "github/etag.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/text.h"

#define MAX_KEPT ((size_t)32 << 10)

/* Each key has one possible slot. If two keys share it, the only cost is a full reply. */
static struct etag_entry *slot_of(struct etag_cache *cache, const char *key)
{
	return &cache->slots[text_hash(key) % ETAG_SLOTS];
}

static void fill(struct etag_entry *entry, const char *key, const char *etag, const char *link,
		 const struct buf *body)
{
	etag_entry_release(entry);
	*entry = (struct etag_entry){ xstrdup(key), xstrdup(etag), xstrdup(link) };
	buf_add(&entry->body, body->data, body->len);
}

void etag_find(struct etag_cache *cache, const char *key, struct etag_entry *copy)
{
	LOCK(&cache->lock);
	const struct etag_entry *slot = slot_of(cache, key);

	if (streq(slot->key, key))
		fill(copy, key, slot->etag, slot->link, &slot->body);
}

void etag_apply(struct etag_cache *cache, const char *key, const struct etag_entry *known,
		struct http_reply *reply)
{
	LOCK(&cache->lock);
	const char *etag = http_header(reply, "etag");

	if (reply->status == 200 && etag && reply->body.len <= MAX_KEPT)
		fill(slot_of(cache, key), key, etag, http_header(reply, "link"), &reply->body);
	if (reply->status == 304 && known->etag) {
		reply->status = 200;
		buf_add(&reply->body, known->body.data, known->body.len);
		if (known->link)
			list_addf(&reply->headers, "link: %s", known->link);
	}
}

void etag_entry_release(struct etag_entry *entry)
{
	free(entry->key);
	free(entry->etag);
	free(entry->link);
	buf_release(&entry->body);
	*entry = (struct etag_entry){ 0 };
}

void etag_cache_release(struct etag_cache *cache)
{
	for (size_t i = 0; i < ETAG_SLOTS; i++)
		etag_entry_release(&cache->slots[i]);
}
