/* The one line of the repository to show for a failure, of all that its trace names. */
#pragma once

#include "findings/resolve.h"

/*
 * The innermost frame in a test's own file, or else the innermost in the repository. `test_file` is
 * NULL if the trace need not be a test's, and "" if the test's file is not known.
 */
struct location trace_locate(const struct resolver *resolver, struct passage trace,
			     const char *test_file);
