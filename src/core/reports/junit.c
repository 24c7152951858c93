/* JUnit XML, in the dialects of pytest, node:test, ctest, Jest, Surefire and their like. */
#include <sys/param.h>

#include "base/text.h"
#include "reports/details.h"
#include "reports/mocha.h"
#include "reports/reader.h"
#include "reports/xml.h"
#include "wire/job.h"

#define MAX_SEARCHED 5000
#define MAX_INTERLEAVED 32 /* cases of other workers, between two tries of a test */

/* An open testsuite or testsuites. */
struct suite {
	int depth;
	char *name, *file;
	size_t path_len;     /* of junit.path before it opened */
	size_t first_test;   /* in the report */
	int64_t first_shown; /* junit.shown when it opened */
	int failures, errors;
};

/* An open testcase, or a failure that is in none. */
struct testcase {
	int depth; /* 0 if none is open */
	struct buf class, title, details, output;
	struct failure failure;
	bool outside, has_class, has_status;
	bool failed, retried, skipped, excused;
};

struct junit {
	struct test_report *report;
	struct suite suites[XML_MAX_DEPTH];
	int suite_count;
	struct buf path; /* the names of the open suites, each followed by " > " */
	int64_t shown;   /* how many failures the elements so far account for */
	bool from_go;
	struct testcase testcase;
	struct buf name;
	struct buf *text; /* where character data goes, or NULL */
	int text_depth;
};

static bool is_one_of(const char *text, const char *const *words)
{
	while (*words && !streq(text, *words))
		words++;
	return *words != NULL;
}

#define ONE_OF(text, ...) is_one_of(text, (const char *const[]){ __VA_ARGS__, NULL })

static char *copy_attribute(const char **attributes, const char *name, size_t most)
{
	const char *value = xml_attribute(attributes, name);

	return value && *value ? xstrndup(value, most) : NULL;
}

static struct suite *inner_suite(struct junit *self)
{
	return &self->suites[self->suite_count - 1];
}

static void read_place(struct failure *failure, const char **attributes)
{
	char *file = copy_attribute(attributes, "file", PATH_MAX);
	int line = xml_number(attributes, "line");

	/* Mocha writes "undefined" for a hook of the root suite. */
	if (file && !streq(file, "undefined")) {
		replace_string(&failure->file, file);
		failure->line = 0;
	}
	if (line)
		failure->line = line;
	free(file);
}

static void open_testcase(struct junit *self, const char **attributes, int depth)
{
	struct testcase *test = &self->testcase;
	const char *class = xml_attribute(attributes, "classname");
	const char *title = xml_attribute(attributes, "name");
	const char *status = xml_attribute(attributes, "status");

	buf_resize(&test->class, 0);
	buf_resize(&test->title, 0);
	buf_resize(&test->details, 0);
	buf_resize(&test->output, 0);
	buf_puts(&test->class, class ? class : "");
	buf_reserve(&test->title, 0);
	buf_puts(&test->title, title ? title : "");
	test->depth = depth;
	test->outside = test->retried = false;
	/* node:test calls every class "test", and has the real names on its suites. */
	test->has_class = class && !streq(class, "test");
	test->has_status = status != NULL;
	test->failed = ONE_OF(status, "fail", "failed", "error");
	test->skipped = ONE_OF(status, "notrun", "skipped");
	test->excused = streq(status, "disabled");
	self->shown += test->failed;
	read_place(&test->failure, attributes);
}

static void read_text_into(struct junit *self, struct buf *text, int depth)
{
	if (self->text)
		return;
	if (text->len)
		details_add(text, "\n", 1);
	self->text = text;
	self->text_depth = depth;
}

static void open_failure(struct junit *self, const char **attributes, int depth)
{
	struct failure *failure = &self->testcase.failure;
	const char *message = xml_attribute(attributes, "message");

	self->shown++;
	read_text_into(self, &self->testcase.details, depth);
	if (failure->message)
		return;
	read_place(failure, attributes);
	if (message && *message) {
		auto_buf struct buf text = { 0 };

		xml_add_details(&text, message, strlen(message));
		failure->message = buf_steal(&text);
	}
}

static void open_result(struct junit *self, const char *element, const char **attributes, int depth)
{
	struct testcase *test = &self->testcase;
	const char *message = xml_attribute(attributes, "message");

	if (ONE_OF(element, "failure", "error", "rerunFailure", "rerunError")) {
		test->failed = true;
		open_failure(self, attributes, depth);
	} else if (ONE_OF(element, "flakyFailure", "flakyError", "rerun")) {
		test->retried = true;
		open_failure(self, attributes, depth);
	} else if (ONE_OF(element, "system-out", "system-err")) {
		if (test->failed)
			read_text_into(self, &test->output, depth);
	} else if (!streq(element, "skipped")) {
		return;
	} else if (ONE_OF(message, "Unable to find executable", "Required Files Missing",
			  "Fixture dependency failed")) {
		/* ctest fails for these, though it writes them as skipped. */
		test->failed = true;
		replace_string(&test->failure.message, message);
	} else {
		test->skipped = true;
		test->excused |= streq(xml_attribute(attributes, "type"), "todo");
		if (streq(message, "collection skipped"))
			replace_string(&test->failure.message, message);
	}
}

/* Vitest lists a suite whose hook failed as a test, after the tests that it holds. */
static bool names_earlier_suite(struct junit *self)
{
	const struct test_report *report = self->report;
	size_t count = MIN(report->count - inner_suite(self)->first_test, MAX_SEARCHED);

	if (!streq(buf_text(&self->testcase.class), inner_suite(self)->name) ||
	    self->name.len > MAX_SUITE_NAME || report->failure_count == REPORT_MAX_FAILURES)
		return false;
	for (size_t i = 1; i <= count; i++) {
		const char *rest =
			after_prefix(report->tests[report->count - i].name, self->name.data);

		if (rest && after_prefix(rest, " > "))
			return true;
	}
	return false;
}

/* node:test and jest-junit list a file that did not load under its path. */
static bool is_script(const struct testcase *test)
{
	return after_prefix(test->title.data, SANDBOX_WORKSPACE "/") ||
	       streq(test->class.data, "Test suite failed to run") ||
	       (streq(test->failure.message, "test failed") &&
		strstr(buf_text(&test->details), "exitCode: "));
}

/* Surefire, Gradle, bats and Vitest list a class or a file that failed as one of its own tests. */
static bool is_whole_class(const struct testcase *test, const char *suite)
{
	const char *title = test->title.data;

	if (ONE_OF(title, "", "initializationError", "classMethod"))
		return true;
	/* ctest, which gives a status, and jest-junit have every test's name as its class too. */
	if (!streq(title, test->class.data) || test->has_status || strchr(title, ' '))
		return false;
	return (streq(title, suite) && strchr(title, '.')) || strstr(title, ".test.") ||
	       strstr(title, ".spec.");
}

/* Recognises the cases that runners invent. `scope` is room for a scope that has to be made. */
static void mark_stand_in(struct junit *self, struct test *test, struct buf *scope)
{
	const struct testcase *testcase = &self->testcase;
	const char *message = testcase->failure.message;
	char *class = testcase->has_class && testcase->class.len ? testcase->class.data : NULL;
	char *title = testcase->title.data;
	char *suite = inner_suite(self)->name;

	test->stands_in = true;
	if (ONE_OF(message, "collection failure", "collection skipped")) { /* pytest */
		buf_printf(scope, "%s%s%s", class ? class : "", class ? "." : "", title);
		test->scope = scope->data;
		test->file = class ? class : title;
	} else if (is_script(testcase)) {
		test->file = title;
	} else if (test->status != TEST_FAILED) {
		test->stands_in = false;
	} else if (streq(title, "TestMain") && (!class || streq(class, suite))) { /* gotestsum */
		test->scope = self->from_go ? suite : NULL;
	} else if (class && is_whole_class(testcase, suite)) {
		test->scope = test->file = class;
	} else if (mocha_find_stand_in(title)) {
		/*
		 * mocha-junit-reporter has the whole title as the name, and its end as the class.
		 */
		test->scope = class && !mocha_find_stand_in(class) ? class : NULL;
		test->file = testcase->failure.file;
	} else if (names_earlier_suite(self)) {
		test->scope = test->name;
		test->file = class;
	} else {
		test->stands_in =
			strstr(title, "Test execution failure: could be caused by") ||
			(streq(class, "pytest") && streq(title, "internal")) ||
			after_prefix(buf_text(&testcase->class), "vitest unhandled errors");
	}
}

static void add_outside_failure(struct junit *self, struct failure *failure)
{
	const struct suite *suite = inner_suite(self);
	auto_free char *name = xasprintf("%s%sa failure outside any test",
					 suite->name ? suite->name : "", suite->name ? ": " : "");

	test_report_add_test(
		self->report,
		(struct test){ name, TEST_FAILED, .stands_in = true, .file = suite->file },
		failure);
}

static void describe_failure(struct junit *self)
{
	struct testcase *test = &self->testcase;
	struct failure *failure = &test->failure;
	const char *details = buf_text(&test->details);

	if (self->from_go)
		replace_string(&failure->message, NULL); /* it is always "Failed" */
	else if (!failure->message)
		failure->message = message_from(details);
	if (!failure->file)
		failure->file = xstrdup(inner_suite(self)->file);
	/* ctest and Meson have nothing to say but the test's output. */
	failure->details = xstrdup(details[strspn(details, " \t\n")] ? details : test->output.data);
}

static void name_test(struct junit *self)
{
	const struct testcase *test = &self->testcase;

	buf_resize(&self->name, 0);
	if (!test->has_class) {
		buf_puts(&self->name, buf_text(&self->path));
	} else if (test->class.len && !streq(test->class.data, test->title.data)) {
		buf_puts(&self->name, test->class.data);
		buf_puts(&self->name, "::");
	}
	buf_puts(&self->name, test->title.data);
	if (self->name.len == 0)
		buf_puts(&self->name, "a test with no name");
}

static enum test_status status_of(const struct testcase *test)
{
	if (test->failed && !test->excused)
		return TEST_FAILED;
	if (test->skipped || test->excused)
		return TEST_SKIPPED;
	return test->retried ? TEST_RETRIED : TEST_PASSED;
}

/* pytest's message for a module that did not load is always the same. The cause follows an "E". */
static void describe_collection_failure(struct failure *failure)
{
	const char *cause = NULL;

	for (const char *at = failure->details; at && (at = strstr(at, "\nE   "));)
		cause = at += strlen("\nE   ");
	if (!cause)
		return;
	free(failure->message);
	failure->message = message_from(cause);
}

/*
 * pytest-rerunfailures writes each failed try as a case with nothing in it, like a pass. Removes
 * such a try of the test that is being closed, and returns whether there was one.
 */
static bool remove_failed_try(struct junit *self)
{
	struct test_report *report = self->report;
	size_t count = MIN(report->count - inner_suite(self)->first_test, MAX_INTERLEAVED);

	if (!streq(inner_suite(self)->name, "pytest"))
		return false;
	for (size_t i = report->count; i-- > report->count - count;) {
		const struct test *test = &report->tests[i];

		if ((test->status == TEST_PASSED || test->status == TEST_RETRIED) &&
		    streq(test->name, self->name.data)) {
			report_remove_test(report, i);
			return true;
		}
	}
	return false;
}

static void close_testcase(struct junit *self)
{
	struct testcase *testcase = &self->testcase;
	struct test test = { .status = status_of(testcase), .may_repeat = true };
	auto_buf struct buf scope = { 0 };

	testcase->depth = 0;
	if (testcase->failed || testcase->retried)
		describe_failure(self);
	if (testcase->outside) {
		add_outside_failure(self, &testcase->failure);
		return;
	}
	name_test(self);
	test.name = self->name.data;
	if (remove_failed_try(self) && test.status == TEST_PASSED)
		test.status = TEST_RETRIED;
	mark_stand_in(self, &test, &scope);
	if (streq(testcase->failure.message, "collection failure"))
		describe_collection_failure(&testcase->failure);
	test_report_add_test(self->report, test, &testcase->failure);
}

static void open_suite(struct junit *self, const char *element, const char **attributes, int depth)
{
	struct suite *suite = &self->suites[self->suite_count++];

	*suite = (struct suite){
		.depth = depth,
		.name = copy_attribute(attributes, "name", MAX_SUITE_NAME),
		.file = copy_attribute(attributes, "file", PATH_MAX),
		.path_len = self->path.len,
		.first_test = self->report->count,
		.first_shown = self->shown,
		.failures = xml_number(attributes, "failures"),
		.errors = xml_number(attributes, "errors"),
	};
	if (suite->name && streq(element, "testsuite"))
		buf_printf(&self->path, "%s > ", suite->name);
}

static int64_t failures_counted(const struct junit *self, const struct suite *suite)
{
	/*
	 * gotestsum shows a failed build only in counting the lines on standard error, as it does
	 * mere warnings. Unless a test failed too, the exit code tells them apart.
	 */
	if (self->from_go && suite->depth == 0)
		return self->shown + (self->shown && suite->errors);
	/* Older versions of Mocha count each failure under both names. */
	if (streq(suite->name, "Mocha Tests"))
		return MAX(suite->failures, suite->errors);
	return (int64_t)suite->failures + suite->errors;
}

static void drop_suite(struct junit *self)
{
	struct suite *suite = &self->suites[--self->suite_count];

	buf_resize(&self->path, suite->path_len);
	free(suite->name);
	free(suite->file);
}

static void close_suite(struct junit *self)
{
	const struct suite *suite = inner_suite(self);
	int64_t unshown = failures_counted(self, suite) - (self->shown - suite->first_shown);

	if (unshown > 0) {
		struct failure failure = {
			.message = xstrdup("the suite counts more failures than its tests show"),
			.file = xstrdup(suite->file),
		};

		add_outside_failure(self, &failure);
		self->shown += unshown;
	}
	drop_suite(self);
}

static void on_open(void *context, const char *element, const char **attributes, int depth)
{
	struct junit *self = context;

	if (self->testcase.depth) {
		open_result(self, element, attributes, depth);
	} else if (streq(element, "testcase")) {
		open_testcase(self, attributes, depth);
	} else if (ONE_OF(element, "testsuite", "testsuites")) {
		open_suite(self, element, attributes, depth);
	} else if (ONE_OF(element, "failure", "error")) {
		open_testcase(self, attributes, depth);
		self->testcase.outside = true;
		open_result(self, element, attributes, depth);
	} else if (streq(element, "property")) {
		self->from_go |= streq(xml_attribute(attributes, "name"), "go.version");
	}
}

static void on_close(void *context, const char *element, int depth)
{
	struct junit *self = context;

	(void)element;
	if (depth == self->text_depth)
		self->text = NULL;
	if (depth == inner_suite(self)->depth)
		close_suite(self);
	else if (depth == self->testcase.depth)
		close_testcase(self);
}

static void on_text(void *context, const char *text, size_t len)
{
	const struct junit *self = context;

	if (self->text)
		xml_add_details(self->text, text, len);
}

static void *create(struct test_report *report)
{
	struct junit *self = xcalloc(1, sizeof(*self));

	self->report = report;
	return self;
}

static void destroy(void *context)
{
	struct junit *self = context;

	while (self->suite_count)
		drop_suite(self);
	failure_release(&self->testcase.failure);
	buf_release(&self->testcase.class);
	buf_release(&self->testcase.title);
	buf_release(&self->testcase.details);
	buf_release(&self->testcase.output);
	buf_release(&self->path);
	buf_release(&self->name);
	free(self);
}

const struct xml_format junit_format = { create, on_open, on_close, on_text, destroy };
