/* The output of `cargo test`: libtest's on standard output, with or without Cargo's own lines. */
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/reader.h"
#include "reports/test_set.h"

#define DOCTEST_LINE " (line "

struct cargo {
	struct test_report *report;
	struct buf target; /* that Cargo said it is running */
	struct buf output; /* of the target, apart from its tests' */
	struct test_set tests;
	struct open_test *current; /* to which output belongs */
	enum {
		BETWEEN_RUNS,
		IN_RESULTS,
		IN_OUTPUTS,
		IN_NAMES
	} state;
	bool listing_failures;
	bool target_failed; /* and the report shows it */
	bool stopped;       /* Cargo's last word was of one target's failure */
};

/* A doc-test is "FILE - ITEM (line 12)". Returns the length without the line. */
static size_t split_name(const char *name, int *line)
{
	const char *mark = strstr(name, DOCTEST_LINE),
		   *rest = mark ? mark + strlen(DOCTEST_LINE) : "";

	*line = take_number(&rest);
	return mark && streq(rest, ")") ? (size_t)(mark - name) : strlen(name);
}

/*
 * Tests end in any order. Doc-tests of one item are told apart by order, so it must be the lines'.
 */
static int compare(const void *a, const void *b)
{
	return strverscmp((*(struct open_test *const *)a)->name,
			  (*(struct open_test *const *)b)->name);
}

/* What the panic in `output` says, with *place set to where it names its place; or NULL. */
static char *panic_words(const char *output, const char **place)
{
	const char *text = strstr(output, " panicked at "), *end;

	if (!text)
		return NULL;
	text += strlen(" panicked at ");
	*place = text;
	if (*text != '\'')
		return xstrdup(text + strcspn(text, "\n"));
	/* Before Rust 1.73 the message came first, in quotes, and the place after it. */
	end = strstr(++text, "', ");
	*place = end ? end : "";
	return end ? xstrndup(text, (size_t)(end - text)) : xstrdup(text);
}

/*
 * A doc-test comes with its place. That of its panic is left out, since it has the source file's
 * name but counts the lines of a program that rustdoc wrote.
 */
static void fill_failure(struct failure *failure, const char *output)
{
	const char *place = NULL;
	auto_free char *words = panic_words(output, &place);
	bool is_doctest = failure->file != NULL;

	if (words && !is_doctest)
		failure_find_place(failure, place);
	failure->message = message_from(words ? words : output);
	failure->details = words && is_doctest ? steal(words) : xstrdup(output);
}

static void add_tests(struct cargo *self)
{
	auto_buf struct buf name = { 0 };

	if (self->tests.count && strstr(self->tests.tests[0]->name, DOCTEST_LINE))
		qsort(self->tests.tests, self->tests.count, sizeof(struct open_test *), compare);
	for (size_t i = 0; i < self->tests.count && !report_is_full(self->report); i++) {
		const struct open_test *test = self->tests.tests[i];
		struct failure failure = { 0 };
		int line;
		size_t len = split_name(test->name, &line);

		buf_resize(&name, 0);
		buf_puts(&name, buf_text(&self->target));
		buf_puts(&name, self->target.len ? "::" : "");
		buf_add(&name, test->name, len);
		buf_reserve(&name, 0);
		if (test->status == TEST_FAILED) {
			if (test->name[len]) {
				failure.file = xstrndup(test->name, strcspn(test->name, " "));
				failure.line = line;
			}
			fill_failure(&failure, buf_text(&test->output));
			self->target_failed = true;
		}
		test_report_add_test(self->report, (struct test){ name.data, test->status },
				     &failure);
	}
	test_set_release(&self->tests);
	self->current = NULL;
	self->state = BETWEEN_RUNS;
}

static void add_target_failure(struct cargo *self)
{
	char unnamed[] = "a test program", *target = self->target.len ? self->target.data : NULL;
	struct failure failure = { 0 };

	fill_failure(&failure, buf_text(&self->output));
	test_report_add_test(self->report,
			     (struct test){ target ? target : unnamed, TEST_FAILED,
					    .stands_in = true, .scope = target },
			     &failure);
	self->target_failed = true;
}

/* Ends a run that has had no "test result:", as its program aborted or was killed. */
static void end_aborted_run(struct cargo *self)
{
	if (self->state == BETWEEN_RUNS)
		return;
	for (size_t i = 0; i < self->tests.count; i++)
		if (!self->tests.tests[i]->has_result)
			set_result(self->tests.tests[i], TEST_FAILED);
	add_tests(self);
	add_target_failure(self);
	report_set_cut_short(self->report, STOPPED_EARLY);
}

static int count_of(const char *totals, const char *what)
{
	const char *end = strstr(totals, what), *start = end;

	if (!end)
		return 0;
	while (start > totals && start[-1] != ' ')
		start--;
	return take_number(&start);
}

static void end_run(struct cargo *self, const char *totals)
{
	int64_t missing[] = {
		[TEST_PASSED] =
			(int64_t)count_of(totals, " passed") + count_of(totals, " measured"),
		[TEST_FAILED] = count_of(totals, " failed"),
		[TEST_SKIPPED] = count_of(totals, " ignored"),
	};

	/* A test whose result was lost in its own output passed, unless "failures:" lists it. */
	for (size_t i = 0; i < self->tests.count; i++)
		missing[self->tests.tests[i]->status]--;
	if (missing[TEST_PASSED] || missing[TEST_FAILED] || missing[TEST_SKIPPED])
		report_set_problem(self->report,
				   self->tests.count
					   ? MISCOUNTED
					   : "is Cargo's terse output, which names no passing "
					     "tests; run `cargo test` without -q");
	self->report->found = true;
	add_tests(self);
}

static bool read_status(struct open_test *test, const char *text)
{
	if (streq(text, "ok") || after_prefix(text, "ok <") || after_prefix(text, "bench: "))
		set_result(test, TEST_PASSED);
	else if (streq(text, "FAILED") || after_prefix(text, "FAILED <"))
		set_result(test, TEST_FAILED);
	else if (streq(text, "ignored") || after_prefix(text, "ignored, "))
		set_result(test, TEST_SKIPPED);
	return test->has_result;
}

/* Reads "test NAME ... ok". Output that libtest did not capture may come around the result. */
static bool read_result(struct cargo *self, const char *line)
{
	static const char *const modes[] = { " - should panic", " - compile fail", " - compile" };
	const char *name = strstr(line, "test "), *end = name ? strstr(name, " ... ") : NULL;
	const char *status = end ? end + strlen(" ... ") : NULL;

	if (!end || end < (name += strlen("test ")))
		return false;
	for (size_t i = 0; i < COUNT(modes); i++)
		if ((size_t)(end - name) > strlen(modes[i]) &&
		    after_prefix(end - strlen(modes[i]), modes[i])) {
			end -= strlen(modes[i]);
			break;
		}
	while (end > name && end[-1] == ' ')
		end--;
	self->current = test_set_add(&self->tests, self->report, name, (size_t)(end - name));
	if (self->current && read_status(self->current, status))
		self->current = NULL;
	else if (self->current)
		details_add_line(&self->current->output, status);
	return true;
}

static void read_run_line(struct cargo *self, const char *line)
{
	const char *name = line;

	if (streq(line, "failures:") || streq(line, "successes:")) {
		/* Each heading comes twice: above the tests' outputs, and above their names. */
		self->state = self->state == IN_OUTPUTS ? IN_NAMES : IN_OUTPUTS;
		self->listing_failures = *line == 'f';
		self->current = NULL;
	} else if (self->state == IN_RESULTS) {
		if (self->current && read_status(self->current, line))
			self->current = NULL;
		else if (!read_result(self, line))
			details_add_line(self->current ? &self->current->output : &self->output,
					 line);
	} else if (take_prefix(&name, "---- ") && ends_with(name, " stdout ----")) {
		self->state = IN_OUTPUTS;
		self->current =
			test_set_find(&self->tests, name, strlen(name) - strlen(" stdout ----"));
	} else if (self->state == IN_NAMES && self->listing_failures &&
		   take_prefix(&name, "    ")) {
		struct open_test *test = test_set_find(&self->tests, name, strlen(name));

		if (test)
			set_result(test, TEST_FAILED);
	} else if (self->current) {
		details_add_line(&self->current->output, line);
	}
}

static void start_target(struct cargo *self)
{
	end_aborted_run(self);
	buf_resize(&self->target, 0);
	buf_resize(&self->output, 0);
	self->target_failed = self->stopped = false;
}

/* Reads "Running unittests src/lib.rs (target/debug/deps/NAME-HASH)" or "Doc-tests NAME". */
static bool read_target(struct cargo *self, const char *line)
{
	const char *program, *hash;

	if (take_prefix(&line, "   Doc-tests ")) {
		start_target(self);
		buf_printf(&self->target, "%.*s doc-tests", MAX_SUITE_NAME, line);
		return true;
	}
	if (!take_prefix(&line, "     Running ") || !ends_with(line, ")"))
		return false;
	program = strrchr(line, '/');
	hash = program ? strrchr(++program, '-') : NULL;
	if (!hash)
		return false;
	take_prefix(&line, "unittests ");
	start_target(self);
	buf_printf(&self->target, "%.*s %.*s", (int)MIN(hash - program, MAX_SUITE_NAME), program,
		   (int)MIN(strcspn(line, " "), MAX_SUITE_NAME), line);
	return true;
}

static bool starts_run(const char *line)
{
	return take_prefix(&line, "running ") && take_number(&line) >= 0 &&
	       (streq(line, " tests") || streq(line, " test"));
}

static void read_line(struct cargo *self, const char *line)
{
	/* What a failed test printed may be the output of another `cargo test`. */
	bool quoted = self->state == IN_OUTPUTS;

	if (!quoted && read_target(self, line))
		return;
	if (!quoted && starts_run(line)) {
		end_aborted_run(self);
		buf_resize(&self->output, 0);
		self->state = IN_RESULTS;
	} else if (!quoted && self->state != BETWEEN_RUNS && take_prefix(&line, "test result: ")) {
		end_run(self, line);
	} else if (!quoted && after_prefix(line, "error: test failed")) {
		/*
		 * A target with a harness of its own, or one that fails as it exits, shows only
		 * here.
		 */
		if (self->state == BETWEEN_RUNS && !self->target_failed && self->target.len)
			add_target_failure(self);
		self->stopped = true;
	} else if (self->state != BETWEEN_RUNS) {
		read_run_line(self, line);
	} else {
		details_add_line(&self->output, line);
	}
	if (after_prefix(line, "error: ") &&
	    (ends_with(line, " target failed:") || ends_with(line, " targets failed:")))
		self->stopped = false;
}

void cargo_read(struct test_report *report, const struct lines *lines)
{
	struct cargo self = { report };

	if (!lines_hold(lines, "running ") ||
	    (!lines_hold(lines, "test result: ") && !lines_hold(lines, " ... ") &&
	     !lines_hold(lines, "error: test failed")))
		return;
	for_each_line(line, lines) read_line(&self, line);
	end_aborted_run(&self);
	if (self.stopped)
		report_set_cut_short(report,
				     "stops at the first target that fails; run `cargo test` "
				     "with --no-fail-fast");
	buf_release(&self.target);
	buf_release(&self.output);
}
