/* Webhook deliveries in the store. */
#pragma once

#include "store/db.h"

/* Records a delivery. Returns 1, or 0 if one with that GUID or that digest has been seen. */
int delivery_insert(struct db *db, const char *guid, const char *digest, struct error *err);

/* Returns 1 if a delivery with that GUID is recorded, else 0. */
int delivery_known(struct db *db, const char *guid, struct error *err);

/* Up to when missed deliveries have been looked for. At first, that is when the store was made. */
int deliveries_swept(struct db *db, int64_t *ms, struct error *err);
int deliveries_set_swept(struct db *db, int64_t ms, struct error *err);
