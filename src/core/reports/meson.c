/*
 * Meson's meson-logs/testlog.json, which has an object on each line. Unlike its JUnit file, it
 * shows a test that timed out, passed unexpectedly or broke off its TAP as a failure.
 */
#include "base/text.h"
#include "reports/details.h"
#include "reports/json_span.h"
#include "reports/reader.h"

static void read_test(struct test_report *report, const char *line)
{
	enum {
		NAME,
		RESULT,
		CODE,
		OUT,
		ERR,
		KEYS
	};
	static const char *const keys[KEYS] = { "name", "result", "returncode", "stdout",
						"stderr" };
	struct json_span values[KEYS];
	auto_buf struct buf name = { 0 }, result = { 0 }, output = { 0 }, details = { 0 };
	struct failure failure = { 0 };
	enum test_status status = TEST_FAILED;

	json_span_pick(json_span_at(line), keys, values, KEYS);
	json_span_add_text(values[NAME], &name);
	json_span_add_text(values[RESULT], &result);
	if (!name.len || !result.len || !values[CODE].start)
		return;
	if (streq(result.data, "OK")) {
		status = TEST_PASSED;
	} else if (streq(result.data, "SKIP") || streq(result.data, "EXPECTEDFAIL") ||
		   streq(result.data, "IGNORED")) {
		status = TEST_SKIPPED;
	} else {
		json_span_add_text(values[OUT], &output);
		json_span_add_text(values[ERR], &output);
		details_add_line(&details, buf_text(&output));
		failure.details = buf_steal(&details);
		if (streq(result.data, "TIMEOUT"))
			failure.message = xstrdup("the test ran past its timeout");
		else if (streq(result.data, "UNEXPECTEDPASS"))
			failure.message = xstrdup("the test passed, and was expected to fail");
	}
	test_report_add_test(report, (struct test){ name.data, status, .may_repeat = true },
			     &failure);
}

void meson_read(struct test_report *report, const struct lines *lines)
{
	for_each_line(line, lines) if (after_prefix(line, "{\"name\": ")) read_test(report, line);
}
