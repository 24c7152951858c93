/* What replicas have spent of GitHub's rate limits. See struct rate_store in github/quota.h. */
#pragma once

#include "store/db.h"

/* Until when GitHub has told the installation to wait, or 0. */
int rate_blocked_until(struct db *db, int64_t installation, int64_t *until, struct error *err);
int rate_block(struct db *db, int64_t installation, int64_t until, struct error *err);

/* When the write was made that is `nth` from the latest, counting from 1; or 0. */
int rate_nth_write(struct db *db, int64_t installation, int64_t nth, int64_t *made,
		   struct error *err);

/* Counts a write and returns 1, or returns 0 if that would exceed either limit. */
int rate_spend(struct db *db, int64_t installation, int64_t now, int64_t per_minute,
	       int64_t per_hour, struct error *err);
