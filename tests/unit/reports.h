/* What the tests of report readers share. */
#pragma once

#include "unit.h"

#include "reports/test_report.h"

/*
 * Each test as "+name|", "-name|", "?name|" or, if retried, "~name|". A stand-in has "{SCOPE,FILE}"
 * before the bar. Then "!" for a problem, "..." for being cut short, or "none" for no report.
 */
static inline void summarize(const struct test_report *report, struct buf *seen)
{
	for (size_t i = 0; i < report->count; i++) {
		const struct test *test = &report->tests[i];

		buf_printf(seen, "%c%s", "+-?~"[test->status], test -> name);
		if (test->stands_in)
			buf_printf(seen, "{%s,%s}", test->scope ? test->scope : "",
				   test->file ? test->file : "");
		buf_putc(seen, '|');
	}
	if (report->problem)
		buf_puts(seen, report->cut_short ? "..." : "!");
	if (!report->found)
		buf_puts(seen, "none");
}

static inline void read_report(struct test_report *report, const char *text)
{
	auto_buf struct buf file = { 0 };

	buf_puts(&file, text);
	test_report_add_file(report, &file);
}

/* The text must read alike as a file, and as a stream with CRLF, colours and other output. */
static inline void check(const char *text, const char *expected)
{
	auto_test_report struct test_report report = { 0 }, streamed = { 0 };
	auto_buf struct buf stream = { 0 }, seen = { 0 }, seen_streamed = { 0 };

	read_report(&report, text);
	summarize(&report, &seen);
	assert_string_equal(buf_text(&seen), expected);
	buf_puts(&stream, "\n> calc@1.0.0 test\n> \033[1mrun tests\033[0m\n\n");
	for (; *text; text++) {
		if (*text == '\n')
			buf_puts(&stream, "\033[0m\r");
		buf_putc(&stream, *text);
	}
	buf_puts(&stream, "\n----------|---------\nAll files |   100\n");
	test_report_add_output(&streamed, &stream);
	summarize(&streamed, &seen_streamed);
	assert_string_equal(buf_text(&seen_streamed), expected);
}

/* Compares the first failure, as "FILE:LINE MESSAGE". */
static inline void check_failure(const char *text, const char *expected)
{
	auto_test_report struct test_report report = { 0 };
	auto_buf struct buf seen = { 0 };

	read_report(&report, text);
	if (report.failure_count) {
		const struct failure *failure = &report.failures[0];

		buf_printf(&seen, "%s:%d %s", failure->file ? failure->file : "", failure->line,
			   failure->message ? failure->message : "");
	}
	assert_string_equal(buf_text(&seen), expected);
}

static inline void check_problem(const char *text, const char *part)
{
	auto_test_report struct test_report report = { 0 };

	read_report(&report, text);
	assert_true(report.found);
	assert_contains(report.problem ? report.problem : "", part);
}
