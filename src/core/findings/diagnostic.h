/* The errors and warnings in a step's output, each with its message and its place. */
#pragma once

#include "findings/resolve.h"

enum severity {
	SEVERITY_MENTION, /* may be nothing wrong at all */
	SEVERITY_WARNING,
	SEVERITY_FAILED_TEST, /* only the name of one */
	SEVERITY_ERROR,
	SEVERITY_CLEAR_ERROR, /* an exception, a crash, or a compiler's or linker's error */
};

struct diagnostic {
	enum severity severity;
	char *message;
	struct location location;
	bool from_checker; /* a compiler or linter gave it, and not the program under test */
	const char *test;  /* the line that names the failed test that it is part of, or NULL */
	size_t at;         /* its first line */
};

/* All zeros is none. */
struct diagnostics {
	struct transcript output;
	struct diagnostic
		*items; /* in the order of the output; there is a limit for each severity */
	size_t count;
};

#define auto_diagnostics auto_with(diagnostics_release)

/* `excerpt` is the step's own, or that of another run of its task. */
void diagnostics_read(struct diagnostics *diagnostics, const struct step_output *step,
		      const char *excerpt);

void diagnostics_release(struct diagnostics *diagnostics);
