/* A check run's annotations, as arrays in the form that GitHub takes. */
#pragma once

#include "job/result.h"
#include "verify/observation.h"
#include "json/json.h"

/* The lines that the tasks' output and reports name: those of failed tasks first. */
json_t *annotate_result(const struct result *result, const struct observations *observations);

json_t *annotate_details(const json_t *details);
