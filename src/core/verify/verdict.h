/*
 * The verdict on one fix, and its form in JSON. docs/reference/verdicts.md says what each part
 * means.
 */
#pragma once

#include "job/result.h"
#include "json/json.h"

/* Inconclusive comes first, so that a verdict that nobody set is never good. */
enum verdict_kind {
	VERDICT_INCONCLUSIVE,
	VERDICT_DOES_NOT_APPLY,
	VERDICT_BREAKS,
	VERDICT_FLAKY,
	VERDICT_STILL_FAILS,
	VERDICT_FIXES,
	VERDICT_PASSES,
};

enum test_group {
	TESTS_FIXED,
	TESTS_BROKEN,
	TESTS_STILL_FAILING,
	TESTS_MISSING,
	TESTS_FLAKY,
	TEST_GROUPS
};

struct named_tests {
	int64_t count;
	struct list names; /* the first of them */
};

/* Why something failed. All but `task` is a command's output; `test` and `path` may be NULL. */
struct verdict_failure {
	char *task, *test, *message, *path;
	int64_t line; /* or 0 */
	int64_t step; /* as callers count them */
};

struct verdict {
	char *id;
	enum verdict_kind kind;
	struct reason reason;
	struct list warnings;
	struct named_tests tests[TEST_GROUPS];
	struct verdict_failure *failures;
	size_t failure_count;
};

/* All zeros is none. */
struct verdicts {
	struct verdict *items;
	size_t count;
};

#define auto_verdicts auto_with(verdicts_release)

const char *verdict_name(enum verdict_kind kind);

/* Whether the fix may be taken: it is `fixes` or `passes`. */
bool verdict_is_good(const struct verdict *verdict);

void verdict_set_reason(struct verdict *verdict, enum verdict_kind kind, const struct error *why);

json_t *verdicts_to_json(const struct verdicts *verdicts);

/* Reads the `verdicts` of a run that was stored or sent, by this release or any other. */
void verdicts_of_run(const json_t *run, struct verdicts *verdicts);

void verdicts_release(struct verdicts *verdicts);
