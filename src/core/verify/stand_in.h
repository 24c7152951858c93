/*
 * A runner lists a stand-in for a file, hook or package that failed. It is gone from the report
 * once that is mended, but also once the tests behind it are. A test that fails before it starts
 * its subtests gives way to them in the same manner.
 */
#pragma once

#include "verify/match.h"

/* One task's tests on both sides, to be searched for those behind stand-ins. */
struct stand_in_search {
	const struct side *side;
	const struct task_tally *before, *now;
	size_t visits; /* starts at 0. A report sets the work, so past a limit nothing is found */
};

/* `match->now`; or, for one of the baseline's stand-ins, what became of the tests behind it. */
struct score stand_in_score(struct stand_in_search *search, const struct match *match);

/* Whether the baseline ran tests of those that a stand-in is known to stand for. */
bool stand_in_was_reached(struct stand_in_search *search, const struct test_history *stand_in);
