/* Who asked to run what, and who allowed it. A record outlives its run. */
#pragma once

#include "store/db.h"

struct approval {
	char *run_id;
	char *requester; /* a token, as "NAME (ID)"; so is the decider */
	char *repo;
	int64_t requested_ms, expires_ms;

	/* NULL or 0 until it is settled. */
	char *decision; /* "approved", "denied", "expired", "withdrawn" or "waived" */
	char *decider, *decider_id;
	char *digest, *subject; /* of the job, and the request as JSON */
	int64_t decided_ms;
};

#define auto_approval auto_with(approval_release)

/* Writes the members up to `expires_ms`. */
int approval_insert(struct db *db, const struct approval *approval, struct error *err);

/* Returns 1, or 0 if the run needed none. */
int approval_load(struct db *db, const char *run_id, struct approval *approval, struct error *err);

/* Writes the rest. Returns 1, or 0 if it was settled already. "approved" also queues the run. */
int approval_settle(struct db *db, const struct approval *approval, struct error *err);

/* Adds up to `most` run ids, newest first, from below `before`, which may be NULL. */
int approval_list(struct db *db, bool only_waiting, const char *before, int64_t most,
		  struct list *ids, struct error *err);

void approval_release(struct approval *approval);
