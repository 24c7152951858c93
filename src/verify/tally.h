/* What the attempts of one side of a verification add up to, for each task and each test. */
#pragma once

#include "job/result.h"

/* What a unit did across the attempts in which its task ran. */
enum standing {
	UNIT_ABSENT,  /* it was always missing or skipped */
	UNIT_PARTIAL, /* it passed, but was sometimes missing or skipped */
	UNIT_PASSED,
	UNIT_FAILED,
	UNIT_FLAKY, /* it failed, but not always */
};

struct unit {
	char *name;
	int passes, failures;
	bool stands_in;
};

struct task_tally {
	struct unit task;    /* by its exits */
	bool unexplained;    /* it once failed in a way that no test in its report accounts for */
	const char *problem; /* with a report */
	struct unit *tests;  /* in the order of strcmp() */
	size_t test_count;
};

/* All zeros is an empty one. */
struct tally {
	struct task_tally *tasks; /* those that were planned, in that order */
	size_t count;
	/* The first step whose outcome is unknown, and a code for why. */
	const char *doubted, *doubt;
};

#define auto_tally auto_with(tally_release)

/* Adds a step of the side. The tally then borrows from the result. */
void tally_add(struct tally *tally, const struct result *result, size_t step);

/* Each is NULL if there is none, or if its first argument is. */
const struct task_tally *tally_task(const struct tally *tally, const char *name);
const struct unit *tally_test(const struct task_tally *task, const char *name);

/* The first test whose name is not before `name`, or the end of the tests. */
const struct unit *tally_seek(const struct task_tally *task, const char *name);

/* Either may be NULL. */
enum standing tally_standing(const struct task_tally *task, const struct unit *unit);

void tally_release(struct tally *tally);
