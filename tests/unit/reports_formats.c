#include "unit.h"

#include "reports/test_report.h"

/* Each test as "+name", "-name" or "?name"; then "!" for a problem, or "none" for no report. */
static void check(const char *text, const char *expected)
{
	auto_test_report struct test_report report = { 0 };
	auto_buf struct buf file = { 0 }, seen = { 0 };

	buf_puts(&file, text);
	test_report_add_file(&report, &file);
	for (size_t i = 0; i < report.count; i++)
		buf_printf(&seen, "%c%s|", "+-?~"[report.tests[i].status], report.tests[i].name);
	buf_puts(&seen, report.problem ? "!" : report.found ? "" : "none");
	assert_string_equal(buf_text(&seen), expected);
}

TEST(junit_is_read_in_its_dialects)
{
	check("<testsuite name='s'><testcase classname='C' name='a'><flakyFailure/></testcase>"
	      "<testcase classname='C' name='b'><error/><skipped/></testcase>"
	      "<testcase name='c' status='notrun'/></testsuite>",
	      "~C::a|-C::b|?s > c|");
	check("\xef\xbb\xbf<testsuites><testcase name='a'><failure>\033[1m</failure></testcase>"
	      "<testcase name='b'><system-out>&lt;failure/></system-out></testcase></testsuites>",
	      "-a|+b|");
	check("<coverage><testcase name='a'/></coverage>", "none");
}

TEST(damaged_junit_is_a_problem)
{
	auto_buf struct buf deep = { 0 };

	check("<testsuite><testcase name='a'/><testcase name='b'>", "+a|!");
	check("<!DOCTYPE x [<!ENTITY e 'a'>]><testsuite><testcase name='&e;'/></testsuite>", "!");
	for (int i = 0; i < 1000; i++)
		buf_puts(&deep, "<testsuite>");
	check(deep.data, "!");
}

TEST(tap_is_read_with_directives_and_subtests)
{
	check("1..5\r\nok 1 - a \\# b\r\nnot ok 2 c # TODO\nok # skip\nnot ok 4 - d\nokay\nok 5 e # 3s",
	      "+a # b|?c|?test 3|-d|+e # 3s|");
	check("not ok 1 a\n  ---\n  error: |\n    ...\n    ok 2 b\n  ...\n1..1\n", "-a|");
	check("# Subtest: s\n    ok 1 a\n    not ok 2 b\n    1..2\nnot ok 1 s\n1..1",
	      "+s > a|-s > b|");
	check("# Subtest: s\n    ok 1 a\nnot ok 1 s\n1..1", "+s > a|-s|");
	check("1..0 # SKIP\n", "");
	check("hello\n", "none");
}

TEST(tap_that_stops_early_is_a_problem)
{
	check("1..2\nok 1 a\n", "+a|!");
	check("ok 1 a\n", "+a|!");
	check("1..1\nok 1 a\nBail out!\n", "+a|!");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(junit_is_read_in_its_dialects),
		cmocka_unit_test(damaged_junit_is_a_problem),
		cmocka_unit_test(tap_is_read_with_directives_and_subtests),
		cmocka_unit_test(tap_that_stops_early_is_a_problem),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
