/* What a warm runner can ask of the service. `credential` is a secret that it chose for itself. */
#pragma once

#include "actions/actions.h"
#include "store/warm_runners.h"

/*
 * Checks that `token`, from GitHub's OIDC issuer, is of the workflow run that we started for the
 * run `id`. If so, the caller becomes a warm runner, known by its credential. May wait for the
 * network.
 */
int warm_hello(struct actions *actions, const char *credential, const char *id, const char *token,
	       struct error *err);

/* Loads the runner that has the credential. Fails with "unauthorized". */
int warm_authenticate(const struct actions *actions, const char *credential,
		      struct warm_runner *runner, struct error *err);

/* What the runner should be doing, in the words of wire/live.h. The caller frees it. */
char *warm_order(const struct warm_runner *runner);

/* Hands over the job that it has been offered. Fails with "not_waiting" if that is not `id`. */
int warm_take(const struct actions *actions, struct warm_runner *runner, const char *id,
	      struct buf *job, struct error *err);

/* warm_events_add(), if `id` is the runner's job. Otherwise it can fail with "not_waiting". */
int warm_deliver(struct actions *actions, struct warm_runner *runner, const char *id,
		 const struct buf *events, int64_t *count, struct error *err);
