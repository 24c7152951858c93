#include "reports/test_report.h"

#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "base/utf8.h"

#define MAX_TESTS 1000000
#define MAX_SHOWN_NAME 512
#define MAX_NAME_BYTES ((size_t)64 << 20)

void failure_release(struct failure *failure)
{
	free(failure->name);
	free(failure->file);
	free(failure->message);
	free(failure->details);
	*failure = (struct failure){ 0 };
}

void test_report_add_test(struct test_report *report, struct test test, struct failure *failure)
{
	/* A suite's name is repeated in each of its tests', so a small file can make huge names. */
	if (report->count == MAX_TESTS || report->name_bytes > MAX_NAME_BYTES) {
		report->problem = "lists too many tests";
	} else {
		test.name = xstrdup(test.name);
		report->name_bytes += strlen(test.name);
		*append(report->tests, report->count) = test;
	}
	if (test.status == TEST_FAILED && report->failure_count < REPORT_MAX_FAILURES) {
		failure->name = xstrdup(test.name);
		*append(report->failures, report->failure_count) = *failure;
		*failure = (struct failure){ 0 };
	}
	failure_release(failure);
}

void test_report_add_file(struct test_report *report, const struct buf *file)
{
	const char *start = buf_text(file);

	take_prefix(&start, UTF8_BOM);
	(start[strspn(start, " \t\r\n")] == '<' ? junit_read : tap_read)(report, file);
}

void test_report_add_output(struct test_report *report, const struct buf *stream)
{
	test_report_add_file(report, stream);
}

void test_report_name_failures(const struct test_report *report, size_t most, struct list *names)
{
	for (size_t i = 0; i < report->failure_count && i < most; i++) {
		const char *name = report->failures[i].name;
		auto_buf struct buf valid = { 0 };

		utf8_repair(&valid, name, utf8_whole_end(name, strnlen(name, MAX_SHOWN_NAME)));
		list_add(names, buf_text(&valid));
	}
}

void test_report_release(struct test_report *report)
{
	for (size_t i = 0; i < report->count; i++)
		free(report->tests[i].name);
	for (size_t i = 0; i < report->failure_count; i++)
		failure_release(&report->failures[i]);
	free(report->tests);
	free(report->failures);
	*report = (struct test_report){ 0 };
}
