/* The output of Python's `unittest -v`. */
#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/reader.h"
#include "reports/test_set.h"

#define DOTS " ... "
#define UNLOADED "unittest.loader._FailedTest::"
#define FRAME "  File \""
#define RULE_WIDTH 70

struct unittest {
	struct test_report *report;
	const struct lines *lines;
	struct test_set tests;
	struct open_test *current; /* that awaits its result, or whose traceback this is */
	struct buf name;
	bool in_tracebacks, after_rule, saw_test;
};

/*
 * Turns "METHOD (MODULE.CLASS)", or since Python 3.11 "METHOD (MODULE.CLASS.METHOD)", into
 * "MODULE.CLASS::METHOD". Returns what follows it, or NULL if `text` does not start with one.
 */
static const char *read_name(const char *text, struct buf *name)
{
	size_t len = strcspn(text, " "), class_len;
	const char *class = after_prefix(text + len, " (");

	if (!len || !class)
		return NULL;
	class_len = strcspn(class, " ()");
	if (class[class_len] != ')')
		return NULL;
	buf_resize(name, 0);
	if (class_len > len && class[class_len - len - 1] == '.' &&
	    memcmp(class + class_len - len, text, len) == 0)
		buf_add(name, class, class_len - len - 1);
	else
		buf_add(name, class, class_len);
	buf_puts(name, "::");
	buf_add(name, text, len);
	return class + class_len + 1;
}

static bool is_hook(const char *name)
{
	return ends_with(name, "::setUpClass") || ends_with(name, "::tearDownClass") ||
	       ends_with(name, "::setUpModule") || ends_with(name, "::tearDownModule");
}

/* A test's line comes again for each further error of it. */
static struct open_test *get_test(struct unittest *self, bool is_new)
{
	struct open_test *test = self->current;

	if (!is_new)
		test = test_set_find(&self->tests, self->name.data, self->name.len);
	else if (test && (test->status != TEST_FAILED || !streq(test->name, self->name.data)))
		test = NULL;
	return test ? test
		    : test_set_add(&self->tests, self->report, self->name.data, self->name.len);
}

/* The result follows whatever the test printed. */
static void read_status(struct unittest *self, const char *text)
{
	struct open_test *test = self->current;

	if (!test || test->has_result)
		return;
	if (streq(text, "FAIL") || streq(text, "ERROR") || streq(text, "unexpected success"))
		set_result(test, TEST_FAILED);
	else if (ends_with(text, "expected failure") || strstr(text, "skipped '") ||
		 strstr(text, "skipped \""))
		set_result(test, TEST_SKIPPED);
	else if (streq(text, "ok"))
		set_result(test, TEST_PASSED);
}

static void read_progress(struct unittest *self, const char *line)
{
	const char *rest;

	/* Before Python 3.11, a test whose subtests failed has no result and no newline. */
	while ((rest = read_name(line, &self->name)) &&
	       (after_prefix(rest, DOTS) ||
		(!*rest && strstr(line_after(self->lines, rest), DOTS)))) {
		self->current = get_test(self, true);
		self->saw_test |= after_prefix(line, "test") != NULL;
		line = rest + (*rest ? strlen(DOTS) : 0);
	}
	/* An indented line is a subtest's, and the tracebacks tell of those that failed. */
	if (*line == ' ')
		return;
	while ((rest = strstr(line, DOTS)) && !after_prefix(line, "skipped "))
		line = rest + strlen(DOTS);
	read_status(self, line);
}

static void read_line(struct unittest *self, const char *line, bool after_rule)
{
	const char *text = line;

	if (after_rule && (take_prefix(&text, "FAIL: ") || take_prefix(&text, "ERROR: ") ||
			   take_prefix(&text, "UNEXPECTED SUCCESS: "))) {
		if (!read_name(text, &self->name)) {
			buf_resize(&self->name, 0);
			buf_puts(&self->name, *text ? text : "a test with no name");
		}
		self->current = get_test(self, false);
		self->in_tracebacks = true;
		if (self->current)
			set_result(self->current, TEST_FAILED);
		/* Unexpected successes share one rule. */
		self->after_rule = *line == 'U';
	} else if (!self->in_tracebacks) {
		read_progress(self, line);
	} else if (self->current && !(strlen(line) == RULE_WIDTH && made_of(line, "-"))) {
		details_add_line(&self->current->output, line);
	}
}

/* The message follows the first traceback's frames. The place is the test's own frame. */
static void fill_failure(struct failure *failure, const char *output)
{
	const char *frame = strstr(output, FRAME), *text = frame, *end;
	auto_free char *exception = NULL;

	failure->details = xstrdup(output);
	if (!frame)
		return;
	while (*text == ' ') {
		text += strcspn(text, "\n");
		text += *text == '\n';
	}
	end = strstr(text, "\nTraceback (");
	exception = xstrndup(text, end ? (size_t)(end - text) : strlen(text));
	failure->message = message_from(exception);
	for (; frame && frame < text && !failure->file; frame = strstr(frame, FRAME)) {
		const char *number;

		frame += strlen(FRAME);
		number = end = frame + strcspn(frame, "\"\n");
		if (*frame == '<' ||
		    memmem(frame, (size_t)(end - frame), "/lib/python", strlen("/lib/python")) ||
		    !take_prefix(&number, "\", line "))
			continue;
		failure->file = xstrndup(frame, (size_t)(end - frame));
		failure->line = take_number(&number);
	}
}

static void add_test(struct unittest *self, const struct open_test *open)
{
	struct test test = { open->name, open->status };
	struct failure failure = { 0 };
	auto_free char *scope = NULL;

	if (after_prefix(open->name, UNLOADED)) {
		test.name = test.scope = test.file = open->name + strlen(UNLOADED);
	} else if (is_hook(open->name)) {
		scope = xstrndup(open->name, strcspn(open->name, ":"));
		test.scope = scope;
	}
	test.stands_in = test.scope != NULL;
	if (test.status == TEST_FAILED)
		fill_failure(&failure, buf_text(&open->output));
	test_report_add_test(self->report, test, &failure);
}

static void add_tests(struct unittest *self)
{
	for (size_t i = 0; i < self->tests.count; i++)
		add_test(self, self->tests.tests[i]);
	test_set_release(&self->tests);
	self->current = NULL;
	self->in_tracebacks = self->saw_test = false;
}

/* Reads "Ran 3 tests in 0.1s". A test with no result by now passed, as no traceback names it. */
static bool read_total(struct unittest *self, const char *line)
{
	int total = take_prefix(&line, "Ran ") ? take_number(&line) : -1, listed = 0;
	bool any_passed = false;

	if (total < 0 || (!after_prefix(line, " tests in ") && !after_prefix(line, " test in ")))
		return false;
	for (size_t i = 0; i < self->tests.count; i++) {
		listed += !is_hook(self->tests.tests[i]->name);
		any_passed |= self->tests.tests[i]->status != TEST_FAILED;
	}
	self->report->found = true;
	if (listed < total)
		report_set_problem(self->report,
				   any_passed
					   ? MISCOUNTED
					   : "is unittest's short output, which names no passing "
					     "tests; run it with -v");
	add_tests(self);
	return true;
}

void unittest_read(struct test_report *report, const struct lines *lines)
{
	struct unittest self = { report, lines };
	const char *previous = "";

	if (!lines_hold(lines, DOTS) && !lines_hold(lines, "Ran "))
		return;
	for_each_line(line, lines)
	{
		bool after_rule = self.after_rule;

		self.after_rule = strlen(line) == RULE_WIDTH && made_of(line, "=");
		if (!self.after_rule &&
		    !(after_prefix(previous, "-----") && read_total(&self, line)))
			read_line(&self, line, after_rule);
		previous = line;
	}
	if (self.saw_test) {
		/* The interpreter died in the last test that it started. */
		if (self.current && !self.current->has_result)
			set_result(self.current, TEST_FAILED);
		add_tests(&self);
		report_set_cut_short(report, STOPPED_EARLY);
	}
	test_set_release(&self.tests);
	buf_release(&self.name);
}
