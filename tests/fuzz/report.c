/* Test reports in every format. What is read is consistent, and does not depend on how it was
 * saved. */
#include "reports/test_report.h"

#include "base/text.h"
#include "base/utf8.h"
#include "fuzz.h"

static void check_failures(const struct test_report *report)
{
	size_t failed = 0;

	for (size_t i = 0; i < report->count && failed < report->failure_count; i++)
		if (report->tests[i].status == TEST_FAILED ||
		    report->tests[i].status == TEST_RETRIED)
			require(streq(report->tests[i].name, report->failures[failed++].name));
	require(failed == report->failure_count);
	require(report->found || (!report->count && !report->problem));
	require(report->problem || !report->cut_short);
}

static void check_saved_on_windows(const struct buf *file, const struct test_report *expected)
{
	auto_test_report struct test_report report = { 0 };
	auto_buf struct buf saved = { 0 };

	buf_puts(&saved, UTF8_BOM);
	add_with_returns(&saved, file);
	test_report_add_file(&report, &saved);
	require(report.count == expected->count && report.problem == expected->problem);
	for (size_t i = 0; i < report.count; i++)
		require(streq(report.tests[i].name, expected->tests[i].name) &&
			report.tests[i].status == expected->tests[i].status);
}

void fuzz(const struct buf *input)
{
	auto_test_report struct test_report report = { 0 }, streamed = { 0 };

	test_report_add_output(&streamed, input);
	check_failures(&streamed);
	test_report_add_file(&report, input);
	check_failures(&report);
	/* A mark for UTF-8 would contradict any other encoding. */
	if (strlen(input->data) == input->len && !strchr(input->data, '\r') &&
	    utf8_valid(input->data, input->len) && !after_prefix(input->data, UTF8_BOM) &&
	    !strstr(input->data, "encoding"))
		check_saved_on_windows(input, &report);
}
