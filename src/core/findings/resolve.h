/* Which of the repository's files a tool meant by the path that it printed. */
#pragma once

#include "findings/findings.h"
#include "findings/place.h"
#include "findings/transcript.h"

/* All zeros is nowhere. */
struct location {
	char *path; /* from the top of the repository; whoever holds the location frees it */
	int line, column;
};

struct resolver {
	const struct step_output *step;
	const struct transcript *output;
	const char *go_package; /* for lines that have none of their own; or NULL */
	bool warning;           /* it need not come from the directory where something failed */
};

/*
 * NULL if the path is elsewhere, among installed packages or not one of the step's files, or if
 * several fit and nothing decides. `line` printed it, and may be NULL. The caller frees the result.
 */
char *resolve_path(const struct resolver *resolver, const char *printed, const struct line *line);

/* For a place whose path begins at place->start. */
struct location resolve_place(const struct resolver *resolver, const struct place *place,
			      const struct line *line);

/* The first place in the line, wherever its path begins, that is in the repository. */
struct location resolve_line(const struct resolver *resolver, const struct line *line);
