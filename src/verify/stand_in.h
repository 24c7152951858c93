/*
 * A runner lists a stand-in for a file, hook or package that failed. It is gone from the report
 * once that is mended, but also once the tests behind it are. A test that fails before it starts
 * its subtests gives way to them in the same manner.
 */
#pragma once

#include "verify/match.h"

/* `match->now`; or, for one of the baseline's stand-ins, what became of the tests behind it. */
struct score stand_in_score(const struct match *match, const struct side *side,
			    const struct task_tally *before, const struct task_tally *now);

/* Whether the task ran tests of those that a stand-in is known to stand for. */
bool stand_in_was_reached(const struct test_history *stand_in, const struct task_tally *task);
