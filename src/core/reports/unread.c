/* Formats in JSON that are not read, but can be named. Those in XML are in xml.c. */
#include "reports/reader.h"

#define LIBTEST_JSON "is libtest's JSON, which is not read; run `cargo test` without --format json"

static const struct {
	const char *marks[2];
	const char *problem;
} formats[] = {
	{ { "\"reportFormat\"", "\"CTRF\"" },
	  "is CTRF, which is not read; use the runner's JUnit reporter in its place" },
	{ { "\"stats\"", "\"fullTitle\"" },
	  "is Mocha's JSON, which is not read; use `--reporter xunit`" },
	{ { "\"examples\"", "\"example_count\"" },
	  "is RSpec's JSON, which is not read; use `--format RspecJunitFormatter`, from the gem "
	  "rspec_junit_formatter" },
	{ { "\"stats\"", "\"specs\"" },
	  "is Playwright's JSON, which is not read; use `--reporter=junit`" },
	{ { "\"nodeid\"", "\"outcome\"" },
	  "is JSON from pytest, which is not read; use `--junitxml=FILE`" },
	{ { "{ \"type\": \"suite\"", "\"event\"" }, LIBTEST_JSON },
	{ { "{\"type\":\"test\"", "\"event\"" }, LIBTEST_JSON },
	{ { "\"testsuites\"", "\"classname\"" },
	  "is GoogleTest's JSON, which is not read; use `--gtest_output=xml:FILE`" },
};

void name_unread_format(struct test_report *report, const struct lines *lines)
{
	for (size_t i = 0; i < COUNT(formats) && !report->found; i++)
		if (lines_hold(lines, formats[i].marks[0]) &&
		    lines_hold(lines, formats[i].marks[1]))
			report_set_problem(report, formats[i].problem);
}
