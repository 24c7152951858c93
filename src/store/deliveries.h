/* Webhook deliveries in the store. */
#pragma once

#include "store/db.h"

/* Records a delivery. Returns 1, or 0 if one with that GUID or that body has been seen. */
int delivery_insert(struct db *db, const char *guid, const char *digest, struct error *err);

/* Returns 1 if a delivery with that GUID is recorded, else 0. */
int delivery_known(struct db *db, const char *guid, struct error *err);

/* Up to when missed deliveries have been looked for. At first, that is when the store was made. */
int deliveries_swept(struct db *db, int64_t *ms, struct error *err);
int deliveries_set_swept(struct db *db, int64_t ms, struct error *err);

/*
 * Picks values out of a JSON document some twenty times faster than building its tree would.
 * `paths` are separated by spaces, such as "action sender.login". *picked becomes a JSON object
 * with those keys, in which true and false are 1 and 0. Fails with "invalid_json". It uses
 * SQLite's functions and no table, so `db` should be one in memory.
 */
int delivery_pick(struct db *db, const char *document, const char *paths, char **picked,
		  struct error *err);
