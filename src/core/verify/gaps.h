/* What a comparison may not have seen, because a report is absent, unreadable or empty. */
#pragma once

#include "verify/tally.h"

/*
 * The first task of `now` whose reports leave too much unknown for any verdict but a bad one; or
 * NULL. `why` then has the cause and the remedy, and none of a command's output.
 */
const struct task_tally *find_report_gap(const struct side *side, const struct tally *before,
					 const struct tally *now, struct error *why);
