/* What a runner can ask of the service. `credential` is the one that it made up for itself. */
#pragma once

#include "actions/actions.h"

/*
 * Accepts `token`, from GitHub's issuer, as proof that the caller is the runner that was started
 * for the run `id`, and from then on its credential. May wait for the network.
 */
int warm_hello(struct actions *actions, const char *credential, const char *id, const char *token,
	       struct error *err);

int warm_authenticate(const struct actions *actions, const char *credential,
		      struct warm_runner *runner, struct error *err);

/* What the runner should be doing. The caller frees it. */
char *warm_order(const struct warm_runner *runner);

/* Hands over the job that it has been offered. Fails with "not_waiting" if that is not `id`. */
int warm_take(const struct actions *actions, struct warm_runner *runner, const char *id,
	      struct buf *job, struct error *err);

/* See warm_events_add(). */
int warm_deliver(struct actions *actions, struct warm_runner *runner, const char *id,
		 const struct buf *events, int64_t *count, struct error *err);
