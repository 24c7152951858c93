/* What a runner can ask of the service. `credential` is the one that it made up for itself. */
#pragma once

#include "actions/live.h"

/*
 * Accepts `token`, from GitHub's issuer, as proof that the caller is the runner that was started
 * for the run `id`, and from then on its credential. May wait for the network.
 */
int live_hello(struct live *live, const char *credential, const char *id, const char *token,
	       struct error *err);

int live_authenticate(const struct live *live, const char *credential, struct live_runner *runner,
		      struct error *err);

/* What the runner should be doing. The caller frees it. */
char *live_order(const struct live_runner *runner);

/* Hands over the job that it has been offered. Fails with "not_waiting" if that is not `id`. */
int live_take(const struct live *live, struct live_runner *runner, const char *id, struct buf *job,
	      struct error *err);

/* See inflow_add(). */
int live_deliver(struct live *live, struct live_runner *runner, const char *id,
		 const struct buf *events, int64_t *count, struct error *err);
