#include "reports/test_set.h"

#include <search.h>

#include "reports/reader.h"

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct open_test *)a)->name, ((const struct open_test *)b)->name);
}

struct open_test *test_set_add(struct test_set *set, struct test_report *report, const char *name,
			       size_t len)
{
	struct open_test *test;

	if (set->count == REPORT_MAX_TESTS) {
		report_set_problem(report, TOO_MANY_TESTS);
		return NULL;
	}
	test = xcalloc(1, sizeof(*test));
	test->name = xstrndup(name, len);
	*append(set->tests, set->count) = test;
	return test;
}

struct open_test *test_set_find(struct test_set *set, const char *name, size_t len)
{
	auto_free char *copy = xstrndup(name, len);
	struct open_test **slot;

	/* A result mostly follows its start at once. */
	if (set->count && strcmp(set->tests[set->count - 1]->name, copy) == 0)
		return set->tests[set->count - 1];
	for (; set->indexed < set->count; set->indexed++) {
		slot = tsearch(set->tests[set->indexed], &set->by_name, compare);
		if (!slot)
			abort();
		*slot = set->tests[set->indexed];
	}
	slot = tfind(&(struct open_test){ copy }, &set->by_name, compare);
	return slot ? *slot : NULL;
}

static void free_test(struct open_test *test)
{
	free(test->name);
	buf_release(&test->output);
	free(test);
}

static void keep(void *test)
{
	(void)test;
}

void test_set_release(struct test_set *set)
{
	tdestroy(set->by_name, keep);
	for (size_t i = 0; i < set->count; i++)
		free_test(set->tests[i]);
	free(set->tests);
	*set = (struct test_set){ 0 };
}
