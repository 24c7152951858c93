/* What Jest prints with --json, and Vitest with --reporter=json. */
#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/json_span.h"
#include "reports/reader.h"
#include "wire/job.h"

static void add_title(struct buf *name, const struct json_span *suites, struct json_span title)
{
	for (struct json_span suite = { 0 }; json_span_next(*suites, &suite);) {
		json_span_add_text(suite, name);
		buf_puts(name, " > ");
	}
	json_span_add_text(title, name);
}

static void fill_failure(struct failure *failure, const char *file, const char *text)
{
	auto_buf struct buf details = { 0 };
	const char *heading = strstr(text, "Test suite failed to run");

	details_add_line(&details, heading ? heading + strcspn(heading, "\n") : text);
	failure->file = xstrdup(file);
	failure->message = message_from(details.data);
	failure_find_frame(failure, details.data);
	failure->details = buf_steal(&details);
}

/* Returns whether the test failed. */
static bool read_test(struct test_report *report, const char *file, struct json_span object)
{
	enum {
		SUITES,
		TITLE,
		FULL_NAME,
		STATUS,
		MESSAGES,
		REASONS,
		INVOCATIONS,
		KEYS
	};
	static const char *const keys[KEYS] = { "ancestorTitles", "title",           "fullName",
						"status",         "failureMessages", "retryReasons",
						"invocations" };
	struct json_span values[KEYS];
	auto_buf struct buf name = { 0 }, messages = { 0 };
	struct failure failure = { 0 };
	enum test_status status = TEST_SKIPPED;

	json_span_pick(object, keys, values, KEYS);
	if (!values[TITLE].start && !values[FULL_NAME].start)
		return false;
	buf_puts(&name, file);
	buf_puts(&name, "::");
	add_title(&name, &values[SUITES], values[values[TITLE].start ? TITLE : FULL_NAME]);
	for (int key = MESSAGES; key <= REASONS; key++)
		for (struct json_span item = { 0 }; json_span_next(values[key], &item);) {
			json_span_add_text(item, &messages);
			buf_putc(&messages, '\n');
		}
	if (json_span_is(values[STATUS], "\"failed\"")) {
		status = TEST_FAILED;
	} else if (json_span_is(values[STATUS], "\"passed\"")) {
		const char *tries = values[INVOCATIONS].start;

		/* Jest counts the tries. Vitest keeps the messages of those that failed. */
		status = messages.len || (tries && take_number(&tries) > 1) ? TEST_RETRIED
									    : TEST_PASSED;
	}
	if (status == TEST_FAILED || status == TEST_RETRIED)
		fill_failure(&failure, file, buf_text(&messages));
	test_report_add_test(report, (struct test){ name.data, status }, &failure);
	return status == TEST_FAILED;
}

static void read_file(struct test_report *report, struct json_span object)
{
	enum {
		NAME,
		STATUS,
		MESSAGE,
		TESTS,
		KEYS
	};
	static const char *const keys[KEYS] = { "name", "status", "message", "assertionResults" };
	struct json_span values[KEYS];
	auto_buf struct buf path = { 0 }, message = { 0 };
	auto_free char *file = NULL;
	struct failure failure = { 0 };
	const char *text;
	bool explained = false;

	json_span_pick(object, keys, values, KEYS);
	json_span_add_text(values[NAME], &path);
	text = buf_text(&path);
	take_prefix(&text, SANDBOX_WORKSPACE "/");
	file = xstrndup(text, MAX_SUITE_NAME);
	for (struct json_span test = { 0 };
	     json_span_next(values[TESTS], &test) && !report_is_full(report);)
		explained |= read_test(report, file, test);
	if (!json_span_is(values[STATUS], "\"failed\""))
		return;
	/* Jest's message repeats each test's after a bullet. Vitest's is only the file's own. */
	json_span_add_text(values[MESSAGE], &message);
	text = buf_text(&message);
	if (explained &&
	    (!*text || (strstr(text, "●") && !strstr(text, "Test suite failed to run"))))
		return;
	fill_failure(&failure, file, text);
	test_report_add_test(
		report,
		(struct test){ file, TEST_FAILED, .stands_in = true, .scope = file, .file = file },
		&failure);
}

const char *jest_find(const char *line, size_t len)
{
	static const char *const first_keys[] = { "\"numFailedTestSuites\"",
						  "\"numTotalTestSuites\"" };

	if (after_prefix(line, "{\"testResults\""))
		return line;

	/* It follows what the tests printed, which may lack a last newline. */
	for (const char *end = line + len; (line = memchr(line, '{', (size_t)(end - line)));
	     line++) {
		const char *key = line + 1 + strspn(line + 1, " \t\n");

		for (size_t i = 0; i < COUNT(first_keys); i++)
			if (*key == '"' && after_prefix(key, first_keys[i]))
				return line;
	}
	return NULL;
}

size_t jest_read(struct test_report *report, const char *text)
{
	enum {
		FILES,
		INTERRUPTED,
		KEYS
	};
	static const char *const keys[KEYS] = { "testResults", "wasInterrupted" };
	struct json_span document = json_span_at(text), values[KEYS];

	json_span_pick(document, keys, values, KEYS);
	if (!values[FILES].start) {
		report_set_problem(report,
				   "is not whole JSON; check that the runner ends, or have it "
				   "write a file with --outputFile");
		return 0;
	}
	report->found = true;
	for (struct json_span file = { 0 };
	     json_span_next(values[FILES], &file) && !report_is_full(report);)
		read_file(report, file);
	if (json_span_is(values[INTERRUPTED], "true"))
		report_set_cut_short(report, STOPPED_EARLY);
	return (size_t)(document.end - text);
}
