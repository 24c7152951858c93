/* What a check run says. Each function returns the body of a request to create or update one. */
#pragma once

#include "job/result.h"
#include "store/runs.h"
#include "verify/observation.h"
#include "verify/verdict.h"
#include "json/json.h"

/* For a run that is under way. */
json_t *summary_of_job(const struct job *job, const json_t *details);

/* For a run that is done. */
json_t *summary_of_result(const struct run *run, const struct result *result,
			  const struct observations *observations, const json_t *details);

/* For a check that has no run. */
json_t *summary_without_run(const json_t *details);

/* For a finished verification, given as callers see it. */
json_t *summary_of_verdicts(const json_t *run, const struct verdicts *verdicts,
			    const json_t *details);
