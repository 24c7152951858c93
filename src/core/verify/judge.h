/*
 * The third stage of a verification: observations become verdicts. docs/reference/verdicts.md has
 * the rules.
 */
#pragma once

#include "verify/observation.h"
#include "verify/verdict.h"

/* One for each fix, in order; none until the job has ended, or if it is no verification. */
void judge_fixes(const struct result *result, const struct observations *observations,
		 struct verdicts *verdicts);

/* Adds the verdict on a fix whose job was never planned, for the reason `code`. */
void judge_untried(const char *id, struct code code, struct verdicts *verdicts);
