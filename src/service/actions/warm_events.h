/* Events on their way in from a runner. */
#pragma once

#include "actions/actions.h"

/*
 * Checks and stores whole events of the runner's job, unless they do not follow on from what is
 * here. Either way *count becomes the number after which it should go on. With the job's last
 * event, the runner becomes idle or is dismissed. Fails with "bad_events".
 */
int warm_events_add(struct actions *actions, struct warm_runner *runner, const struct buf *events,
		    int64_t *count, struct error *err);

/* Drops what is held in memory for a run, or for all if `id` is NULL. */
void warm_events_forget(struct actions *actions, const char *id);
