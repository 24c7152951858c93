/* The output of `go test -json`, and of `go test -v`. */
#include <search.h>
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/json_span.h"
#include "reports/reader.h"
#include "reports/test_set.h"

#define MAX_PACKAGES 100000
#define MAX_SLASHES 16

/* Events of several packages are interleaved, so each package's tests wait for its end. */
struct package {
	char *name;
	struct test_set tests;
	struct buf output; /* that belongs to no test */
	bool running;
	bool finished; /* its program printed the last "PASS" or "FAIL", so it did not crash */
};

struct go {
	struct test_report *report;
	struct package **packages;
	size_t package_count;
	void *by_name;
	struct package plain;      /* with -v, whose name comes at its end */
	struct open_test *printer; /* the test of `plain` to which output belongs */
	struct package *building;  /* that the compiler last named */
	struct buf build_output;   /* of the compiler, for all packages */
	struct buf name, text;
	bool saw_test, saw_event;
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct package *)a)->name, ((const struct package *)b)->name);
}

static struct package *get_package(struct go *self, const char *name)
{
	struct package key = { xstrndup(name, MAX_SUITE_NAME) }, *package;
	struct package **slot = tfind(&key, &self->by_name, compare);

	if (slot || self->package_count == MAX_PACKAGES) {
		free(key.name);
		if (!slot)
			report_set_problem(self->report, TOO_MANY_TESTS);
		return slot ? *slot : NULL;
	}
	package = xcalloc(1, sizeof(*package));
	*package = key;
	*append(self->packages, self->package_count) = package;
	if (!tsearch(package, &self->by_name, compare))
		abort();
	return package;
}

/* A subtest's own name may hold slashes. */
static struct open_test *find_parent(struct package *package, const char *name)
{
	const char *slash = name + strlen(name);
	struct open_test *parent = NULL;

	for (int i = 0; !parent && i < MAX_SLASHES; i++) {
		slash = memrchr(name, '/', (size_t)(slash - name));
		if (!slash)
			break;
		parent = test_set_find(&package->tests, name, (size_t)(slash - name));
	}
	return parent;
}

static struct open_test *start_test(struct go *self, struct package *package, const char *name)
{
	struct open_test *parent = find_parent(package, name);

	if (parent)
		parent->has_subtests = true;
	package->running = self->saw_test = true;
	return test_set_add(&package->tests, self->report, name, strlen(name));
}

static void end_test(struct package *package, struct open_test *test, enum test_status status)
{
	struct open_test *parent = status == TEST_FAILED ? find_parent(package, test->name) : NULL;

	set_result(test, status);
	if (parent)
		parent->subtest_failed = true;
}

/* Reads "--- PASS: NAME (0.00s)", which follows any output that lacks a last newline. */
static struct open_test *read_result(struct package *package, const char *line)
{
	static const char *const marks[] = { [TEST_PASSED] = "--- PASS: ",
					     [TEST_FAILED] = "--- FAIL: ",
					     [TEST_SKIPPED] = "--- SKIP: " };

	for (size_t status = 0; status < COUNT(marks); status++) {
		const char *name = strstr(line, marks[status]);
		struct open_test *test;

		if (!name)
			continue;
		name += strlen(marks[status]);
		test = test_set_find(&package->tests, name, strcspn(name, " "));
		if (test)
			end_test(package, test, (enum test_status)status);
		return test;
	}
	return NULL;
}

static void fill_failure(struct failure *failure, const char *output)
{
	const char *panic = after_prefix(output, "panic: ") ? output : strstr(output, "\npanic: ");

	failure->details = xstrdup(output);
	failure->message = message_from(panic ? panic : output);
}

/* Returns whether it added a failure. */
static bool add_test(struct go *self, const char *package, const struct open_test *open)
{
	struct test test = { .status = open->status, .may_repeat = true };
	struct failure failure = { 0 };
	const char *output = buf_text(&open->output);

	if (!open->has_result)
		return false;
	/* A parent fails with its subtests, and counts only if it may have failed by itself. */
	if (open->has_subtests &&
	    (open->status != TEST_FAILED || (open->subtest_failed && !strstr(output, ".go:"))))
		return false;
	buf_resize(&self->name, 0);
	buf_puts(&self->name, package);
	buf_puts(&self->name, *package ? "::" : "");
	buf_puts(&self->name, open->name);
	test.name = self->name.data;
	test.stands_in = open->has_subtests;
	test.scope = open->has_subtests ? test.name : NULL;
	if (test.status == TEST_FAILED)
		fill_failure(&failure, output);
	test_report_add_test(self->report, test, &failure);
	return test.status == TEST_FAILED;
}

static void add_package_failure(struct go *self, const char *package, const struct buf *output)
{
	auto_free char *name = xstrdup(package);
	struct failure failure = { 0 };

	if (self->report->failure_count < REPORT_MAX_FAILURES)
		fill_failure(&failure, buf_text(output));
	test_report_add_test(self->report,
			     (struct test){ name, TEST_FAILED, .stands_in = true, .scope = name },
			     &failure);
}

/* Adds the tests that have a result, and returns whether any failed. */
static bool flush(struct go *self, struct package *package, const char *name)
{
	bool failed = false;

	for (size_t i = 0; i < package->tests.count && !report_is_full(self->report); i++)
		failed |= add_test(self, name, package->tests.tests[i]);
	test_set_release(&package->tests);
	package->running = package->finished = false;
	return failed;
}

static void end_package(struct go *self, struct package *package, const char *name, bool failed)
{
	/*
	 * A crash or a timeout leaves the tests that were running with no result; a benchmark never
	 * has one. Subtests come after their parents, and are settled before them.
	 */
	for (size_t i = package->tests.count; i-- > 0;) {
		struct open_test *test = package->tests.tests[i];

		if (!test->has_result && !test->paused)
			end_test(package, test,
				 failed && !package->finished ? TEST_FAILED : TEST_PASSED);
	}
	if (failed && package->tests.count && !package->finished)
		report_set_cut_short(self->report,
				     "lacks the tests that follow a panic, a timeout or an exit in "
				     "their package; mend that first");
	if (!flush(self, package, name) && failed)
		add_package_failure(self, name, &package->output);
	buf_release(&package->output);
}

static bool is_last_word(const char *text)
{
	return (take_prefix(&text, "PASS") || take_prefix(&text, "FAIL")) &&
	       (!*text || *text == '\n');
}

static void read_output(struct package *package, struct open_test *test, const char *text)
{
	if (is_last_word(text))
		package->finished = true;
	else if (!after_prefix(text, "=== ") && !after_prefix(text, "FAIL\t") &&
		 !read_result(package, text))
		details_add(test ? &test->output : &package->output, text, strlen(text));
}

/* The compiler heads its errors with "# PACKAGE". */
static void read_build_output(struct go *self, const char *line)
{
	auto_free char *text = xstrndup(line, strcspn(line, "\n"));

	if (after_prefix(text, "# ")) {
		text[2 + strcspn(text + 2, " ")] = '\0';
		if (text[2] != '[')
			self->building = get_package(self, text + 2);
	} else if (self->building) {
		details_add_line(&self->building->output, text);
		details_add_line(&self->build_output, text);
	}
}

/* A package with no errors of its own failed for those of one that it imports. */
static void fail_build(struct go *self, struct package *package)
{
	add_package_failure(self, package->name,
			    package->output.len ? &package->output : &self->build_output);
	buf_release(&package->output);
	package->running = false;
	self->building = NULL;
}

enum {
	KIND,
	PACKAGE,
	TEST,
	OUTPUT,
	FAILED_BUILD,
	KEYS
};

static const char *text_of(struct go *self, struct json_span value)
{
	buf_resize(&self->text, 0);
	json_span_add_text(value, &self->text);
	return buf_text(&self->text);
}

static bool is_printed_text(const struct json_span *event)
{
	return json_span_is(event[KIND], "\"output\"") && event[OUTPUT].start &&
	       !after_prefix(event[OUTPUT].start, "\"=== ");
}

static void read_test_event(struct go *self, struct package *package, const struct json_span *event)
{
	const char *name = text_of(self, event[TEST]);
	struct json_span action = event[KIND];
	struct open_test *test = NULL;

	if (!json_span_is(action, "\"run\""))
		test = test_set_find(&package->tests, name, strlen(name));
	if (is_printed_text(event))
		read_output(package, test, text_of(self, event[OUTPUT]));
	if (json_span_is(action, "\"output\"") ||
	    (!test && !(test = start_test(self, package, name))))
		return;
	test->paused = json_span_is(action, "\"pause\"");
	if (json_span_is(action, "\"pass\""))
		end_test(package, test, TEST_PASSED);
	else if (json_span_is(action, "\"fail\""))
		end_test(package, test, TEST_FAILED);
	else if (json_span_is(action, "\"skip\""))
		end_test(package, test, TEST_SKIPPED);
}

static void read_package_event(struct go *self, struct package *package,
			       const struct json_span *event)
{
	struct json_span action = event[KIND];
	bool failed = json_span_is(action, "\"fail\"");

	if (is_printed_text(event)) {
		read_output(package, NULL, text_of(self, event[OUTPUT]));
	} else if (json_span_is(action, "\"start\"")) {
		package->running = true;
	} else if (failed && event[FAILED_BUILD].start) {
		fail_build(self, package);
	} else if (failed || json_span_is(action, "\"pass\"") || json_span_is(action, "\"skip\"")) {
		end_package(self, package, package->name, failed);
	}
}

static bool read_event(struct go *self, const char *line)
{
	static const char *const keys[KEYS] = { "Action", "Package", "Test", "Output",
						"FailedBuild" };
	struct json_span event[KEYS];
	struct package *package;

	json_span_pick(json_span_at(line), keys, event, KEYS);
	if (json_span_is(event[KIND], "\"build-output\""))
		read_build_output(self, text_of(self, event[OUTPUT]));
	if (!event[KIND].start || !event[PACKAGE].start)
		return event[KIND].start != NULL;
	self->saw_event = self->report->found = true;
	package = get_package(self, text_of(self, event[PACKAGE]));
	if (package)
		(event[TEST].start ? read_test_event : read_package_event)(self, package, event);
	return true;
}

/* Reads "ok  \tPACKAGE\t0.1s", "FAIL\tPACKAGE\t0.1s" or "FAIL\tPACKAGE [build failed]". */
static bool read_summary(struct go *self, const char *line)
{
	bool failed = take_prefix(&line, "FAIL\t");
	auto_free char *name = NULL;

	if (!failed && !take_prefix(&line, "ok  \t"))
		return false;
	name = xstrndup(line, MIN(strcspn(line, " \t"), MAX_SUITE_NAME));
	if (ends_with(line, " [build failed]") || ends_with(line, " [setup failed]")) {
		struct package *package = get_package(self, name);

		if (package)
			fail_build(self, package);
	} else if (self->plain.running || (failed && !self->saw_event)) {
		end_package(self, &self->plain, name, failed);
		self->printer = NULL;
	}
	buf_resize(&self->plain.output, 0);
	self->plain.finished = false;
	self->building = NULL;
	return true;
}

static void read_plain(struct go *self, const char *line)
{
	struct package *package = &self->plain;
	bool pause = take_prefix(&line, "=== PAUSE ");
	struct open_test *ended;

	if (take_prefix(&line, "=== RUN   ")) {
		self->printer = start_test(self, package, line);
		self->building = NULL;
	} else if (pause || take_prefix(&line, "=== CONT  ") || take_prefix(&line, "=== NAME  ")) {
		self->printer = test_set_find(&package->tests, line, strlen(line));
		if (self->printer)
			self->printer->paused = pause;
	} else if (is_last_word(line)) {
		package->finished = true;
		self->printer = NULL;
	} else if (package->running && (ended = read_result(package, line))) {
		self->printer = ended;
	} else if (package->running) {
		details_add_line(self->printer ? &self->printer->output : &package->output, line);
	} else if (self->building || after_prefix(line, "# ")) {
		read_build_output(self, line);
	} else {
		details_add_line(&package->output, line);
	}
}

static void close_package(struct go *self, struct package *package, bool is_whole)
{
	if (package->running && !is_whole)
		report_set_cut_short(self->report, STOPPED_EARLY);
	flush(self, package, package->name ? package->name : "");
	buf_release(&package->output);
	free(package->name);
}

void go_read(struct test_report *report, const struct lines *lines)
{
	struct test_report before = *report;
	struct go self = { report };

	if (!lines_hold(lines, "\"Action\":") && !lines_hold(lines, "=== RUN   "))
		return;
	for_each_line(line, lines) if ((*line != '{' || !read_event(&self, line)) &&
				       !read_summary(&self, line)) read_plain(&self, line);
	/* A test program that is run by itself prints no summary. */
	close_package(&self, &self.plain, self.plain.finished);
	for (size_t i = 0; i < self.package_count; i++)
		close_package(&self, self.packages[i], false);
	tdestroy(self.by_name, free);
	if (!self.saw_test && !self.saw_event)
		report_restore(report, &before);
	free(self.packages);
	buf_release(&self.build_output);
	buf_release(&self.name);
	buf_release(&self.text);
}
