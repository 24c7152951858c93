/* A run as callers see it, with what its test reports add. */
#pragma once

#include "job/json.h"
#include "job/result.h"

/* view_result(), with each step's `tests` and, once the job has ended, the `verdicts`. */
json_t *verify_view(const struct result *result);

/* Gives the view of a run that ended without a job a verdict for each of its request's fixes. */
void verify_view_untried(json_t *view, const json_t *request);
