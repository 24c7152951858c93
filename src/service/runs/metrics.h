/* What the service measures. No label may name a repository, an account, a token or a task. */
#pragma once

#include "runs/service.h"
#include "verify/verdict.h"

/* Starts the counters at zero. */
void metrics_init(struct meter *meter, const struct provider_set *providers);

/* Each is for a change that has been stored. `view` is the run's result. */
void metrics_note_running(struct meter *meter, const struct run *run);
void metrics_note_done(struct meter *meter, const struct run *run, const json_t *view,
		       const struct verdicts *given);

/* Counts minutes of Actions that were billed to a run after it was done. */
void metrics_note_minutes(struct meter *meter, int64_t minutes);

/* Adds the figures that are read rather than counted, as they are now. */
int metrics_sample(const struct service *service, struct meter *now, struct error *err);
