/*
 * Tests that wait to be added to a report, for formats that tell of a test in several places: its
 * start, its result, and later its output.
 */
#pragma once

#include "reports/test_report.h"

struct open_test {
	char *name;
	enum test_status status;
	bool has_result;
	struct buf output; /* filled through details_add() */
	/* For `go test`. */
	bool paused, has_subtests, subtest_failed;
};

/* All zeros is an empty one. */
struct test_set {
	struct open_test **tests; /* in the order in which they were added */
	size_t count;
	void *by_name; /* a search tree of the first `indexed`, which grows only when it is needed
			*/
	size_t indexed;
};

/* Adds a test named by `len` bytes. If the set is full, gives the report a problem and is NULL. */
struct open_test *test_set_add(struct test_set *set, struct test_report *report, const char *name,
			       size_t len);

/* The last test that was added with this name, or NULL. */
struct open_test *test_set_find(struct test_set *set, const char *name, size_t len);

void test_set_release(struct test_set *set);

static inline void set_result(struct open_test *test, enum test_status status)
{
	test->status = status;
	test->has_result = true;
}
