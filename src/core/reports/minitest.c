/* The output of Ruby's Minitest with -v. */
#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/reader.h"
#include "reports/test_set.h"

struct minitest {
	struct test_report *report;
	struct test_set tests;
	struct open_test *current; /* that awaits its result, or whose failure this is */
	enum {
		BETWEEN_RUNS,
		IN_RESULTS,
		IN_FAILURES
	} state;
	bool after_heading;
};

/* Reads "CLASS#test_NAME = 0.00 s = .", in the middle of which the test may print lines. */
static void read_result(struct minitest *self, const char *line)
{
	const char *method = strstr(line, "#test_"), *end = method ? strstr(method, " = ") : NULL;

	if (!self->current && end)
		self->current =
			test_set_add(&self->tests, self->report, line, (size_t)(end - line));
	if (!self->current)
		return;
	if (ends_with(line, " s = ."))
		set_result(self->current, TEST_PASSED);
	else if (ends_with(line, " s = S"))
		set_result(self->current, TEST_SKIPPED);
	else if (ends_with(line, " s = F") || ends_with(line, " s = E"))
		set_result(self->current, TEST_FAILED);
	else
		return;
	self->current = NULL;
}

/* Each starts with "  1) Failure:", and then "NAME [FILE:LINE]:" or "NAME:". */
static void read_failure(struct minitest *self, const char *line)
{
	const char *text = line + strspn(line, " "), *place = strrchr(line, '[');
	bool after_heading = self->after_heading;

	self->after_heading =
		take_number(&text) > 0 && after_prefix(text, ") ") && ends_with(text, ":");
	if (after_heading && ends_with(line, "]:") && place && place > line)
		self->current = test_set_find(&self->tests, line, (size_t)(place - line) - 1);
	else if (after_heading && *line)
		self->current = test_set_find(&self->tests, line, strlen(line) - 1);
	if (self->current && !self->after_heading)
		details_add_line(&self->current->output, line);
}

static void end_run(struct minitest *self)
{
	for (size_t i = 0; i < self->tests.count; i++) {
		const struct open_test *open = self->tests.tests[i];
		struct test test = { open->name, open->has_result ? open->status : TEST_FAILED };
		const char *output = buf_text(&open->output);
		struct failure failure = { 0 };

		if (test.status == TEST_FAILED) {
			failure.details = xstrdup(output);
			failure.message = message_from(output + strcspn(output, "\n"));
			failure_find_place(&failure, output);
		}
		test_report_add_test(self->report, test, &failure);
	}
	test_set_release(&self->tests);
	*self = (struct minitest){ self->report };
}

static void end_stopped_run(struct minitest *self)
{
	if (self->tests.count)
		report_set_cut_short(self->report, STOPPED_EARLY);
	end_run(self);
}

static void read_line(struct minitest *self, const char *line)
{
	const char *rest = line;
	int runs;

	if (streq(line, "# Running:")) {
		end_stopped_run(self);
		self->state = IN_RESULTS;
	} else if (self->state == IN_RESULTS && !after_prefix(line, "Finished in ")) {
		read_result(self, line);
	} else if (self->state == IN_RESULTS) {
		self->state = IN_FAILURES;
		self->current = NULL;
	} else if (self->state == BETWEEN_RUNS) {
		return;
	} else if ((runs = take_number(&rest)) >= 0 && after_prefix(rest, " runs, ")) {
		self->report->found = true;
		if ((size_t)runs != self->tests.count)
			report_set_problem(
				self->report,
				self->tests.count
					? MISCOUNTED
					: "is Minitest's short output, which names no "
					  "passing tests; run it with -v, as in TESTOPTS=-v");
		end_run(self);
	} else {
		read_failure(self, line);
	}
}

void minitest_read(struct test_report *report, const struct lines *lines)
{
	struct minitest self = { report };

	if (!lines_hold(lines, "# Running:"))
		return;
	for_each_line(line, lines) read_line(&self, line);
	end_stopped_run(&self);
}
