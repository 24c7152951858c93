/* A damaged report must stay consistent; the sanitizers watch the rest. */
#include "unit.h"

#include "damage.h"
#include "reports/test_report.h"

static const char *const reports[] = {
	"<testsuites><testsuite name='s' errors='2'><testcase name='a' line='1'>"
	"<failure message='m'>&#27;</failure></testcase></testsuite></testsuites>",
	"<TestRun><UnitTestResult testName='a'><StackTrace>a() in b:line 1</StackTrace>"
	"</UnitTestResult></TestRun>",
	"# Subtest: s\n    not ok 1 - a \\# b # c\n      ---\n      at: e.js:1\n      ...\n"
	"not ok 1 s\nok 2 t {\n}\n1..2\n",
	"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"A/b\"}\n"
	"{\"Action\":\"fail\",\"Package\":\"p\"}\n",
	"{\"testResults\":[{\"assertionResults\":[{\"title\":\"a\\n\",\"status\":\"failed\"}]}]}",
	"     Running t.rs (d/t-0)\nrunning 1 test\ntest a (line 1) ... FAILED\nfailures:\n"
	"---- a (line 1) stdout ----\n panicked at a.rs:1\n",
	"test_a (t.A.test_a) ... FAIL\n",
};

static void check_report(const struct buf *text)
{
	auto_test_report struct test_report report = { 0 };
	size_t failed = 0;

	test_report_add_output(&report, text);
	for (size_t i = 0; i < report.count; i++) {
		assert_non_null(report.tests[i].name);
		failed += report.tests[i].status == TEST_FAILED;
	}
	assert_int_equal(report.failure_count, failed);
	assert_true(report.found || (!report.count && !report.problem));
}

TEST(a_damaged_report_stays_consistent)
{
	for (size_t i = 0; i < COUNT(reports); i++)
		damage(reports[i], check_report);
}

TEST(long_details_keep_both_ends)
{
	auto_test_report struct test_report report = { 0 };
	auto_buf struct buf text = { 0 };

	buf_puts(&text, "1..1\nnot ok 1 a\n# first\n");
	for (int i = 0; i < 10000; i++)
		buf_puts(&text, "# between\n");
	buf_puts(&text, "# last\n");
	test_report_add_file(&report, &text);
	assert_in_range(strlen(report.failures[0].details), 8000, 13000);
	assert_contains(report.failures[0].details, "first");
	assert_contains(report.failures[0].details, "last");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_damaged_report_stays_consistent),
		cmocka_unit_test(long_details_keep_both_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
