/* Runs that wait for approval. They are planned first, so what is approved is what runs. */
#pragma once

#include "runs/service.h"
#include "store/approvals.h"
#include "store/tokens.h"

#define AWAITING "awaiting_approval"

/* Whether the operator lets such a request skip the wait. */
bool approval_is_waived(const struct config *config, const struct request *request);

/* Records that `token` has asked for a new run. Call in the transaction that stores it. */
int approval_request(struct db *db, const struct config *config, const struct token *token,
		     const struct run *run, struct error *err);

/*
 * Returns 1 once the run may go on, or 0 and how long to wait. Fails with "denied" or
 * "approval_expired".
 */
int approval_check(struct db *db, const struct run *run, int64_t *wait_ms, struct error *err);

/* Closes the record of a run that is ending, if it is still open. */
int approval_withdraw(struct db *db, const struct run *run, struct error *err);

/*
 * `digest`, if not NULL, must be that of the job. Fails with "not_planned" for the moment before
 * there is one, and with "not_waiting" if it has been decided or has expired.
 */
int approval_decide(struct service *service, const struct token *token, const struct run *run,
		    bool approve, const char *digest, struct error *err);

/* The record as callers see it; while it is open, with all that would run. */
int approval_view(struct db *db, const struct approval *approval, json_t **json, struct error *err);
