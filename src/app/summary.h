/* What a check run says. Each function returns the body of a request to create or update one. */
#pragma once

#include "job/json.h"
#include "job/result.h"
#include "store/runs.h"

/* For a run that is under way. */
json_t *summary_of_job(const struct job *job);

/* For a run that is done. The notice lists any tasks that were `skipped`. */
json_t *summary_of_result(const struct run *run, const struct result *result, const json_t *notice);

/* For a check that has no run. */
json_t *summary_of_notice(const json_t *notice);
