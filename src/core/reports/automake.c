/* The output of `make check` with Automake's test harness. */
#include "base/lines.h"
#include "base/text.h"
#include "reports/reader.h"

#define SUMMARY "Testsuite summary for "

static const struct {
	const char *prefix;
	enum test_status status;
} results[] = {
	{ "PASS: ", TEST_PASSED },   { "FAIL: ", TEST_FAILED },  { "SKIP: ", TEST_SKIPPED },
	{ "XFAIL: ", TEST_SKIPPED }, { "XPASS: ", TEST_FAILED }, { "ERROR: ", TEST_FAILED },
};

static bool read_result(struct test_report *report, const char *line)
{
	for (size_t i = 0; i < COUNT(results); i++)
		if (take_prefix(&line, results[i].prefix)) {
			auto_free char *name = xstrdup(line);

			test_report_add_test(report, (struct test){ name, results[i].status },
					     &(struct failure){ 0 });
			return true;
		}
	return false;
}

void automake_read(struct test_report *report, const struct lines *lines)
{
	int64_t unmatched = 0; /* results, less the totals */
	bool in_log = false, in_summary = false;

	/* Many programs print "PASS:" and "ERROR:", so only the summary shows whose they are. */
	if (!lines_hold(lines, SUMMARY))
		return;
	for_each_line(line, lines)
	{
		const char *rest = line;

		if (after_prefix(line, SUMMARY)) {
			in_summary = report->found = true;
		} else if (take_prefix(&rest, "# TOTAL: ")) {
			/* With VERBOSE=1, a log with totals and results of its own comes first. */
			unmatched -= in_summary ? take_number(&rest) : 0;
			in_log = !in_summary;
			in_summary = false;
		} else if (!in_log) {
			unmatched += read_result(report, line);
		}
	}
	if (unmatched)
		report_set_problem(report, MISCOUNTED);
}
