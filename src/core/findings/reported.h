/* A failure that a report lists, read together with the step's output. */
#pragma once

#include "base/buf.h"
#include "findings/diagnostic.h"

/* Adds what was wrong to `message`, which may be nothing, and returns where. */
struct location reported_explain(const struct step_output *step,
				 const struct diagnostics *diagnostics,
				 const struct failure *failure, struct buf *message);

/* Whether the diagnostic lies in that test's part of the output. */
bool reported_owns(const struct failure *failure, const struct diagnostic *diagnostic);

/* Whether the report has the diagnostic's words for that test. */
bool reported_quotes(const struct failure *failure, const struct diagnostic *diagnostic);
