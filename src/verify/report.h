/* The tests that a step's reports list, from JUnit XML and TAP. A report is untrusted. */
#pragma once

#include "job/result.h"

enum test_status {
	TEST_PASSED,
	TEST_FAILED,
	TEST_SKIPPED,
};

struct test {
	char *name;
	enum test_status status;
	bool stands_in; /* a file or a suite that failed as a whole, in place of the tests in it */
};

/* What a report says of a failed test. Any string but the name may be NULL. */
struct failure {
	char *name, *file, *message, *details;
	int line;
};

/* All zeros is an empty one. */
struct report {
	struct test *tests;
	size_t count, name_bytes;
	struct failure *failures; /* of the first few hundred that failed */
	size_t failure_count;
	bool found;          /* some file was a report */
	const char *problem; /* why tests may be missing from it; or NULL */
};

#define auto_report auto_with(report_release)

/* Reads what the step collected, if its task has a `report`. */
void report_of_step(const struct result *result, size_t step, struct report *report);

/* Adds a file's tests. A file in neither format is passed over. */
void report_add_file(struct report *report, const struct buf *file);

/* Adds the names of the first tests that failed, cut to a length that can be shown. */
void report_name_failures(const struct report *report, size_t most, struct list *names);

void report_release(struct report *report);

/* For the readers of the two formats. `failure` says more of a failed test, and is emptied. */
void report_add_test(struct report *report, struct test test, struct failure *failure);
void failure_release(struct failure *failure);
void junit_read(struct report *report, const struct buf *file);
void tap_read(struct report *report, const struct buf *file);
