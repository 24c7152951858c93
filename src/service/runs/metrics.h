/* What the service measures. No label may tell of a repository, an account, a token or a task. */
#pragma once

#include "runs/service.h"
#include "verify/verdict.h"

/* Starts the counters at zero. Call once the service has its providers. */
void metrics_init(struct service *service);

/* Each is for a change that has been stored. `view` is the run's result. */
void metrics_note_running(struct service *service, const struct run *run);
void metrics_note_done(struct service *service, const struct run *run, const json_t *view,
		       const struct verdicts *given);

/* For a provider's host. The context is the service. */
void metrics_note_minutes(void *service, int64_t minutes);

/* Adds the figures that are read rather than counted, as they are now. */
int metrics_sample(const struct service *service, struct meter *now, struct error *err);
