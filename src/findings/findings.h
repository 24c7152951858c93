/* The lines of source that a step's output and test report point at. All of it is untrusted. */
#pragma once

#include "job/result.h"
#include "reports/test_report.h"

#define MAX_FINDINGS 300

struct finding {
	char *path;           /* relative to the repository; it need not exist */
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

/* Reads what the step collected, if its task has a `report`. */
void report_of_step(const struct result *result, size_t step, struct test_report *report);

/* Adds those that are new, up to MAX_FINDINGS in all. `step` is a position in the job. */
void findings_of_step(const struct result *result, size_t step, struct findings *findings);

/* Adds the names of the first hundred tests that the step's report says failed. */
void failing_tests(const struct result *result, size_t step, struct list *names);

void findings_release(struct findings *findings);
