/* The tests that a step's reports list, in any format that we read. A report is untrusted. */
#pragma once

#include "base/buf.h"
#include "base/list.h"

#define REPORT_MAX_FAILURES 1000

enum test_status {
	TEST_PASSED,
	TEST_FAILED,
	TEST_SKIPPED,
	TEST_RETRIED, /* the report says that it failed, and then passed on the runner's retry */
};

struct test {
	char *name;
	enum test_status status;
	/* Its runner may list each try of one test as a case of its own, under the same name. */
	bool may_repeat;
	/*
	 * It is no test, but the failure of a file, hook, suite or package, and will be gone from
	 * the report once that is mended.
	 */
	bool stands_in;
	/* Of a stand-in; either may be NULL. */
	char *scope; /* how the names of the tests that it stands for begin */
	char *file;  /* the file or module that holds them, as the report names it */
};

/* What a report says of a test that failed or was retried. Any string but the name may be NULL. */
struct failure {
	char *name, *file, *message, *details;
	int line;
	bool retried; /* its test passed in the end */
};

/* All zeros is an empty one. */
struct test_report {
	struct test *tests; /* in the order of the report; names may repeat */
	size_t count, name_bytes;
	struct failure *failures; /* of the first REPORT_MAX_FAILURES */
	size_t failure_count;
	bool found; /* some input was a report, in a format that we read or can name */
	/*
	 * Why tests may be missing from it, with the remedy; or NULL. It is a constant that follows
	 * the words "the report of 'test'".
	 */
	const char *problem;
	bool cut_short; /* the only problem is that the runner stopped before its end */
};

#define auto_test_report auto_with(test_report_release)

/* Adds a file's tests. A file that is no report is passed over. */
void test_report_add_file(struct test_report *report, const struct buf *file);

/* The same for a stream of output, in which other text may surround the report. */
void test_report_add_output(struct test_report *report, const struct buf *stream);

void test_report_release(struct test_report *report);

void failure_release(struct failure *failure);

/* `test` is copied, strings and all. `failure` says more of it, and is emptied. */
void test_report_add_test(struct test_report *report, struct test test, struct failure *failure);
