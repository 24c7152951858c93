/*
 * What the parts of the `actions` provider share. An attempt's state gains these members in turn:
 *
 *   mode          "commit" or "dispatch"
 *   tree, commit  the parentless commit; stored before its branch is made
 *   asked_ms      when GitHub was asked to start the workflow, perhaps without answering
 *   accepted      that it did answer
 *   run           the workflow run's id
 *   head          the commit that its workflow is from
 *   guest         that run was started for another job, and its runner took this one afterwards
 *   delivered     the runner has sent us all the events, and may go on to other jobs
 *   missing_ms    since when GitHub has denied that there is such a run
 *   running_ms    when we first saw it in progress
 *   stop_ms       when we cancelled it; also `forced`, and `overdue` if nobody had asked us to
 *   completed_ms  when we first saw it completed
 */
#pragma once

#include "actions/plain.h"

struct plain_actions {
	struct provider provider;
	const struct config *config;
	const struct provider_host *host;
};

/* One way to start a workflow run. */
struct actions_mode {
	const char *permissions;

	/* Asks for the run, unless an earlier call may already have. Sets `accepted`, or ends. */
	int (*start)(const struct plain_actions *actions, struct provider_run *provider_run,
		     struct error *err);

	/* Sets `run` if the run exists yet. */
	int (*find)(struct provider_run *provider_run, struct error *err);

	/* Ends an attempt whose run never appeared, unless a last look finds it. */
	int (*give_up)(struct provider_run *provider_run, struct error *err);

	/* Optional. */
	int (*clean)(struct provider_run *provider_run, struct error *err);
};

extern const struct actions_mode commit_mode, dispatch_mode;

/* Lists workflow runs, and sets `run` to the oldest whose member `key` is `value`. */
int actions_find_run(struct provider_run *provider_run, const char *path, const char *key,
		     const char *value, struct error *err);

/* Reads the outcome of a completed workflow run. Ends the attempt, unless its log is not ready. */
int actions_collect(const struct plain_actions *actions, struct provider_run *provider_run,
		    const json_t *run, struct error *err);
