/* Events on their way in from a warm runner. */
#pragma once

#include "actions/actions.h"
#include "store/warm_runners.h"

/*
 * Checks and stores whole events of the runner's job. It ignores them if they do not follow on from
 * those that we have. Either way *count is how many we have, and the runner resumes from there.
 * With the job's last event, the runner becomes idle or is dismissed. Fails with "bad_events".
 */
int warm_events_add(struct actions *actions, struct warm_runner *runner, const struct buf *events,
		    int64_t *count, struct error *err);

/* Drops what is held in memory for a run, or for all if `id` is NULL. */
void warm_events_forget(struct actions *actions, const char *id);
