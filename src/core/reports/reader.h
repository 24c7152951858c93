/* What the readers of each format share. Nothing outside this folder uses it. */
#pragma once

#include <string.h>

#include "reports/test_report.h"

#define REPORT_MAX_TESTS 1000000
#define MAX_SUITE_NAME 512

#define TOO_MANY_TESTS "lists too many tests; divide them among several tasks"
#define STOPPED_EARLY "stops before its end; see the task's output for what stopped the runner"
#define MISCOUNTED                                                                                 \
	"lists other results than its runner counted; keep what tests print out of the report"

/* Either marks the report as found. The first problem stays, unless it was only a stop. */
void report_set_problem(struct test_report *report, const char *problem);
void report_set_cut_short(struct test_report *report, const char *problem);

/* Whether it can take no more tests, which is then its problem. */
bool report_is_full(struct test_report *report);

/* Removes a test, and what is kept of its failure. The cost grows with the tests after it. */
void report_remove_test(struct test_report *report, size_t index);

/* Takes back all that was added since `earlier` was assigned from *report. */
void report_restore(struct test_report *report, const struct test_report *earlier);

/* Text with no colours or control characters, in which a NUL ends each line. */
struct lines {
	const char *start, *end;
};

#define for_each_line(line, lines)                                                                 \
	for (const char *(line) = (lines)->start; (line) < (lines)->end; (line) += strlen(line) + 1)

/* The line after `line`, or "" at the end. */
static inline const char *line_after(const struct lines *lines, const char *line)
{
	const char *end = line + strlen(line);

	return end < lines->end ? end + 1 : end;
}

static inline bool lines_hold(const struct lines *lines, const char *text)
{
	return memmem(lines->start, (size_t)(lines->end - lines->start), text, strlen(text));
}

/* Each of these finds its own reports among the lines, and passes over the rest. */
void automake_read(struct test_report *report, const struct lines *lines);
void cargo_read(struct test_report *report, const struct lines *lines);
void go_read(struct test_report *report, const struct lines *lines);
void meson_read(struct test_report *report, const struct lines *lines);
void minitest_read(struct test_report *report, const struct lines *lines);
void tap_read(struct test_report *report, const struct lines *lines);
void unittest_read(struct test_report *report, const struct lines *lines);

/* If no report was found, and the lines are in a format that we can name, sets the problem. */
void name_unread_format(struct test_report *report, const struct lines *lines);

/* Where Jest's JSON starts in a line of `len` bytes, which is part of a longer text; or NULL. */
const char *jest_find(const char *line, size_t len);

/* Reads that JSON, and returns its length; or 0, having set the problem. */
size_t jest_read(struct test_report *report, const char *text);
