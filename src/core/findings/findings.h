/* The lines of source that a step's output and test report point at. All of it is untrusted. */
#pragma once

#include <stdint.h>

#include "findings/file_list.h"
#include "reports/test_report.h"

#define MAX_FINDINGS 300

struct finding {
	char *path;           /* relative to the repository */
	int64_t line, column; /* from 1; the column is 0 if none was named */
	bool warning;
	char *title, *message; /* UTF-8, never empty, at most 200 and 2,000 bytes */
};

/* All zeros is none. */
struct findings {
	struct finding *items;
	size_t count;
};

#define auto_findings auto_with(findings_release)

/* What is known of a step that has ended. All of it is borrowed. */
struct step_output {
	const char *task;
	const char *dir; /* the task's, or NULL */
	/* NULL if they are not known. A path is then taken on trust, as relative to `dir`. */
	const struct file_list *files;
	const char *excerpt; /* from excerpt_add() */
	const struct failure *failures;
	size_t failure_count;
	bool failed;
};

/* Adds those that are new, up to MAX_FINDINGS in all. */
void findings_add(struct findings *findings, const struct step_output *step);

void findings_release(struct findings *findings);
