#include "reports/test_report.h"

#include <string.h>
#include <sys/param.h>

#include "base/terminal.h"
#include "base/text.h"
#include "reports/reader.h"

#define MAX_NAME_BYTES ((size_t)64 << 20)

void failure_release(struct failure *failure)
{
	free(failure->name);
	free(failure->file);
	free(failure->message);
	free(failure->details);
	*failure = (struct failure){ 0 };
}

bool report_is_full(struct test_report *report)
{
	/* A suite's name is repeated in each of its tests', so a small file can make huge names. */
	if (report->count < REPORT_MAX_TESTS && report->name_bytes <= MAX_NAME_BYTES)
		return false;
	report_set_problem(report, TOO_MANY_TESTS);
	return true;
}

void report_set_problem(struct test_report *report, const char *problem)
{
	if (!report->problem || report->cut_short)
		report->problem = problem;
	report->found = true;
	report->cut_short = false;
}

void report_set_cut_short(struct test_report *report, const char *problem)
{
	if (!report->problem) {
		report->problem = problem;
		report->cut_short = true;
	}
	report->found = true;
}

/* Takes out colours and the blank lines at each end. Text with nothing else becomes NULL. */
static void tidy(char **text)
{
	auto_buf struct buf plain = { 0 };
	const char *start;

	if (!*text)
		return;
	terminal_strip(&plain, *text, strlen(*text));
	buf_trim_end(&plain, " \t\n");
	start = buf_text(&plain) + strspn(buf_text(&plain), "\n");
	replace_string(text, *start ? start : NULL);
}

static char *copy_name(struct test_report *report, const char *name)
{
	report->name_bytes += name ? strlen(name) : 0;
	return xstrdup(name);
}

static bool has_failed(const struct test *test)
{
	return test->status == TEST_FAILED || test->status == TEST_RETRIED;
}

void test_report_add_test(struct test_report *report, struct test test, struct failure *failure)
{
	report->found = true;
	if (report_is_full(report)) {
		failure_release(failure);
		return;
	}
	test.name = copy_name(report, test.name);
	test.scope = copy_name(report, test.scope);
	test.file = copy_name(report, test.file);
	*append(report->tests, report->count) = test;
	if (has_failed(&test) && report->failure_count < REPORT_MAX_FAILURES) {
		replace_string(&failure->name, test.name);
		failure->retried = test.status == TEST_RETRIED;
		tidy(&failure->message);
		tidy(&failure->details);
		*append(report->failures, report->failure_count) = *failure;
		*failure = (struct failure){ 0 };
	}
	failure_release(failure);
}

static void release_test(struct test *test)
{
	free(test->name);
	free(test->scope);
	free(test->file);
}

void report_remove_test(struct test_report *report, size_t index)
{
	struct test *test = &report->tests[index];
	size_t later = report->count - index - 1;

	for (size_t i = 1; has_failed(test) && i <= MIN(report->failure_count, later + 1); i++) {
		struct failure *failure = &report->failures[report->failure_count - i];

		if (streq(failure->name, test->name) &&
		    failure->retried == (test->status == TEST_RETRIED)) {
			failure_release(failure);
			memmove(failure, failure + 1, (i - 1) * sizeof(*failure));
			report->failure_count--;
			break;
		}
	}
	release_test(test);
	memmove(test, test + 1, later * sizeof(*test));
	report->count--;
}

void report_restore(struct test_report *report, const struct test_report *earlier)
{
	while (report->count > earlier->count)
		release_test(&report->tests[--report->count]);
	while (report->failure_count > earlier->failure_count)
		failure_release(&report->failures[--report->failure_count]);
	report->name_bytes = earlier->name_bytes;
	report->found = earlier->found;
	report->problem = earlier->problem;
	report->cut_short = earlier->cut_short;
}

void test_report_release(struct test_report *report)
{
	report_restore(report, &(struct test_report){ 0 });
	free(report->tests);
	free(report->failures);
	*report = (struct test_report){ 0 };
}
