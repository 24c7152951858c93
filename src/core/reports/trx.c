/* TRX, which `dotnet test --logger trx` writes. */
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/reader.h"
#include "reports/test_set.h"
#include "reports/xml.h"

struct result {
	char *id, *name;
	enum test_status status;
	bool has_rows, row_failed; /* MSTest nests a result for each row of a test's data */
	struct buf message, trace;
};

struct trx {
	struct test_report *report;
	/* A result may lack its class, which the test's definition gives before or after it. */
	struct result *results;
	size_t count;
	struct test_set classes; /* named by a test's id, with its class as the output */
	struct open_test *definition;
	size_t open[XML_MAX_DEPTH]; /* the results that are open */
	int open_count;
	struct buf *text; /* where character data goes, or NULL */
	struct buf run_errors;
	bool in_run_error, aborted;
};

static enum test_status status_of(const char *outcome)
{
	static const char *const passed[] = { "Passed", "PassedButRunAborted", "Completed",
					      "Warning" };
	static const char *const skipped[] = { "NotExecuted", "Inconclusive", "Pending",
					       "NotRunnable" };

	if (outcome && name_index(outcome, passed, COUNT(passed)) >= 0)
		return TEST_PASSED;
	if (outcome && name_index(outcome, skipped, COUNT(skipped)) >= 0)
		return TEST_SKIPPED;
	return TEST_FAILED;
}

static struct result *inner_result(struct trx *self)
{
	return self->open_count ? &self->results[self->open[self->open_count - 1]] : NULL;
}

static void open_result(struct trx *self, const char **attributes)
{
	const char *name = xml_attribute(attributes, "testName");
	enum test_status status = status_of(xml_attribute(attributes, "outcome"));
	struct result *parent = inner_result(self);

	if (parent) {
		parent->has_rows = true;
		parent->row_failed |= status == TEST_FAILED;
	}
	self->open[self->open_count++] = self->count;
	*append(self->results, self->count) = (struct result){
		xstrdup(xml_attribute(attributes, "testId")),
		xstrdup(name ? name : "a test with no name"),
		status,
	};
}

static void on_open(void *context, const char *element, const char **attributes, int depth)
{
	struct trx *self = context;
	struct result *result = inner_result(self);
	const char *value;

	(void)depth;
	self->text = NULL;
	if (streq(element, "UnitTestResult")) {
		open_result(self, attributes);
	} else if (result && streq(element, "Message")) {
		self->text = &result->message;
	} else if (result && streq(element, "StackTrace")) {
		self->text = &result->trace;
	} else if (streq(element, "UnitTest") && (value = xml_attribute(attributes, "id"))) {
		self->definition = test_set_add(&self->classes, self->report, value, strlen(value));
	} else if (streq(element, "TestMethod") && self->definition &&
		   (value = xml_attribute(attributes, "className"))) {
		buf_add(&self->definition->output, value, MIN(strcspn(value, ","), MAX_SUITE_NAME));
		self->definition = NULL;
	} else if (streq(element, "RunInfo")) {
		self->in_run_error = streq(xml_attribute(attributes, "outcome"), "Error");
	} else if (streq(element, "Text") && self->in_run_error) {
		self->text = &self->run_errors;
	} else if (streq(element, "ResultSummary")) {
		value = xml_attribute(attributes, "outcome");
		self->aborted = streq(value, "Aborted") || streq(value, "Timeout");
	}
}

/* A frame is "at METHOD in FILE:line 12". */
static void fill_failure(struct failure *failure, const struct result *result)
{
	const char *trace = buf_text(&result->trace), *end = strstr(trace, ":line ");
	const char *file = NULL;

	failure->message = message_from(buf_text(&result->message));
	failure->details = xasprintf("%s\n%s", buf_text(&result->message), trace);
	for (const char *at = trace; end && (at = strstr(at, ") in ")) && at < end;)
		file = at += strlen(") in ");
	if (!file || file > end)
		return;
	failure->file = xstrndup(file, (size_t)(end - file));
	end += strlen(":line ");
	failure->line = take_number(&end);
}

static void add_result(struct trx *self, const struct result *result, struct buf *name)
{
	const char *id = result->id ? result->id : "";
	const struct open_test *definition = test_set_find(&self->classes, id, strlen(id));
	const char *class = definition ? buf_text(&definition->output) : "";
	struct failure failure = { 0 };

	if (result->has_rows && (result->status != TEST_FAILED || result->row_failed))
		return;
	buf_resize(name, 0);
	if (!after_prefix(result->name, class))
		buf_printf(name, "%s.", class);
	buf_puts(name, *result->name ? result->name : "a test with no name");
	if (result->status == TEST_FAILED)
		fill_failure(&failure, result);
	test_report_add_test(
		self->report,
		(struct test){ name->data, result->status, .stands_in = result->has_rows },
		&failure);
}

static void end_run(struct trx *self)
{
	auto_buf struct buf name = { 0 };
	/*
	 * xUnit's adapter also logs each failed test as an error of the run, so only a crash
	 * counts.
	 */
	const char *crash = strstr(buf_text(&self->run_errors), "The active test run was aborted");

	for (size_t i = 0; i < self->count && !report_is_full(self->report); i++)
		add_result(self, &self->results[i], &name);
	if (crash || self->aborted) {
		char title[] = "the test run was aborted";
		struct failure failure = { .message = crash ? message_from(crash) : NULL,
					   .details = xstrdup(self->run_errors.data) };

		test_report_add_test(self->report,
				     (struct test){ title, TEST_FAILED, .stands_in = true },
				     &failure);
		report_set_cut_short(self->report, STOPPED_EARLY);
	}
}

static void on_close(void *context, const char *element, int depth)
{
	struct trx *self = context;

	if (self->text)
		details_add(self->text, "\n", 1);
	self->text = NULL;
	if (streq(element, "UnitTestResult"))
		self->open_count--;
	if (depth == 0)
		end_run(self);
}

static void on_text(void *context, const char *text, size_t len)
{
	const struct trx *self = context;

	if (self->text)
		xml_add_details(self->text, text, len);
}

static void *create(struct test_report *report)
{
	struct trx *self = xcalloc(1, sizeof(*self));

	self->report = report;
	return self;
}

static void destroy(void *context)
{
	struct trx *self = context;

	for (size_t i = 0; i < self->count; i++) {
		free(self->results[i].id);
		free(self->results[i].name);
		buf_release(&self->results[i].message);
		buf_release(&self->results[i].trace);
	}
	free(self->results);
	test_set_release(&self->classes);
	buf_release(&self->run_errors);
	free(self);
}

const struct xml_format trx_format = { create, on_open, on_close, on_text, destroy };
