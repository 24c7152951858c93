/* Compares each fix with the baseline. docs/verdicts.md has the rules. */
#pragma once

#include "job/json.h"
#include "job/result.h"

/* The run's `verdicts`, in the order of its fixes. Empty until the job has ended. */
json_t *verdicts_of(const struct result *result);

/* The verdict on a fix whose job was never planned, for the reason `code`. */
json_t *verdict_untried(const char *id, const char *code);
