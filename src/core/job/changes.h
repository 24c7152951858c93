/* The steps that turn a workspace's changes into a patch, and a patch into changes. */
#pragma once

#include "job/plan.h"
#include "job/result.h"

#define STEP_PATCH "@patch"
#define STEP_CHANGES "@changes"

/* Adds a set-up step that applies `patch` to the main tree. */
void changes_plan_apply(const struct plan *plan, const struct buf *patch, struct job *job);

/*
 * Adds a last step, which callers do not see. It sends back up to `max_bytes` of how the main tree
 * differs from the job's commit, or from nothing, with the plan's patch applied.
 */
void changes_plan_diff(const struct plan *plan, int64_t max_bytes, struct job *job);

/* Whether the job ends with that step. */
bool changes_are_collected(const struct job *job);

/* Finds what it sent back, which the result owns. */
int changes_find(const struct result *result, const struct buf **patch, struct error *err);

/*
 * Fails unless a step of ours passed. The error is the step's own reason if it has one, and
 * otherwise `code` with the step's standard error.
 */
int changes_check_step(const struct outcome *outcome, struct code code, struct error *err);
