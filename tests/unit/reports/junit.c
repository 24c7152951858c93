#include "reports.h"

TEST(junit_is_read_in_its_dialects)
{
	check("<testsuite name='s'><testcase classname='C' name='a'><flakyFailure/></testcase><testcase classname='C' name='b'><error/><skipped/></testcase><testcase name='c' status='notrun'/></testsuite>",
	      "~C::a|-C::b|?s > c|");
	check("<testsuites><testcase name='b'><system-out>&lt;failure/>\n"
	      "not ok 1\n"
	      "</system-out></testcase></testsuites>",
	      "+b|");
	check("<testsuite failures='1'><testcase name='a' status='disabled'><failure/></testcase></testsuite>",
	      "?a|");
	check("<testsuite name='s'><testcase classname='C' name='a'><failure/><rerunFailure/></testcase><testcase classname='C' name='a'></testcase></testsuite>",
	      "-C::a|+C::a|");
	check("<testsuite name='s'><testcase classname='a' name='a'><skipped message='Unable to find executable'/></testcase><testcase classname='b' name='b'><skipped message='SKIP_RETURN_CODE=77'/></testcase></testsuite>",
	      "-a|?b|");
	check("<coverage><testcase name='a'/></coverage>", "none");
}

TEST(pytest_writes_a_failed_try_as_a_pass)
{
	static const char tries[] =
		"<testsuite name='pytest'>"
		"<testcase classname='m' name='a'/><testcase classname='m' name='b'/>"
		"<testcase classname='m' name='a'/><testcase classname='m' name='b'/>"
		"<testcase classname='m' name='a'><failure message='no'/></testcase>"
		"</testsuite>";
	auto_test_report struct test_report report = { 0 };

	check(tries, "~m::b|-m::a|");
	read_report(&report, tries);
	assert_int_equal(report.failure_count, 2);
	assert_true(report.failures[0].retried);
	assert_false(report.failures[1].retried);
}

TEST(invented_cases_are_stand_ins)
{
	check("<testsuite name='a.test.js'><testcase classname='a.test.js' name='a.test.js'><failure/></testcase></testsuite>",
	      "-a.test.js{a.test.js,a.test.js}|");
	check("<testsuite name='a.js'><testcase classname='a.js' name='db > opens'></testcase><testcase classname='a.js' name='db'><failure/></testcase><testcase classname='a.js' name='d'><failure/></testcase></testsuite>",
	      "+a.js::db > opens|-a.js::db{a.js::db,a.js}|-a.js::d|");
	check("<testsuite name='s'><testcase classname='Test suite failed to run' name='a.js'><failure/></testcase></testsuite>",
	      "-Test suite failed to run::a.js{,a.js}|");
	check("<testsuite name='s'><testcase classname='calc' name='\"before all\" hook for \"x\"'><failure/></testcase></testsuite>",
	      "-calc::\"before all\" hook for \"x\"{calc,}|");
	check("<testsuite name='ex/p'><property name='go.version'/><testcase classname='' name='TestMain'><failure/></testcase></testsuite>",
	      "-TestMain{ex/p,}|");
	check("<testsuite name='s'><testcase classname='ex.A' name=''><failure/></testcase><testcase classname='ex.B' name='initializationError'><failure/></testcase></testsuite>",
	      "-ex.A::{ex.A,ex.A}|-ex.B::initializationError{ex.B,ex.B}|");
	check("<testsuite name='s'><testcase classname='' name='p.test_a'><error message='collection failure'/></testcase></testsuite>",
	      "-p.test_a{p.test_a,p.test_a}|");
	check("<testsuite ><testcase classname='test' name='/workspace/a.js'><failure/></testcase></testsuite>",
	      "-/workspace/a.js{,/workspace/a.js}|");
	check("<testsuite><testcase classname='a.spec.ts' name='a.spec.ts'><failure/></testcase>"
	      "<testcase classname='b.test.sh' name='b.test.sh' status='fail'/></testsuite>",
	      "-a.spec.ts{a.spec.ts,a.spec.ts}|-b.test.sh|");
	/* ctest and jest-junit repeat the name of a real test as its class. */
	check("<testsuite name='s'><testcase classname='a.sh' name='a.sh'><failure/></testcase></testsuite>",
	      "-a.sh|");
}

TEST(a_failure_outside_a_case_is_a_stand_in)
{
	check("<testsuite name='s' failures='1' errors='1'><testcase classname='C' name='a'><failure/></testcase><error message='m'/></testsuite>",
	      "-C::a|-s: a failure outside any test{,}|");
	check("<testsuites failures='2'><testsuite name='s' failures='2'><testcase classname='C' name='a'><failure/></testcase></testsuite></testsuites>",
	      "-C::a|-s: a failure outside any test{,}|");
	check("<testsuite name='Mocha Tests' failures='1' errors='1'><testcase classname='C' name='a'><failure/></testcase></testsuite>",
	      "-C::a|");
	check("<testsuite failures='1'><testcase classname='C' name='a'><skipped type='todo'/><failure/></testcase></testsuite>",
	      "?C::a|");
	check("<testsuites errors='2'><testsuite name='s'><property name='go.version'/><testcase classname='p' name='TestA'></testcase></testsuite></testsuites>",
	      "+p::TestA|");
	check("<testsuites errors='2'><testsuite name='s'><property name='go.version'/><testcase classname='p' name='TestA'><failure/></testcase></testsuite></testsuites>",
	      "-p::TestA|-a failure outside any test{,}|");
}

TEST(a_failure_has_its_message_and_place)
{
	check_failure(
		"<testsuite name='s'><testcase classname='C' name='a'><failure message='m' file='a.c' line='3'/></testcase></testsuite>",
		"a.c:3 m");
	check_failure("<testsuite file='a.js'><testcase classname='C' name='a'><failure>1 != 2\n"
		      "Error: 1 != 2\n"
		      "    at f (a.js:1:2)</failure></testcase></testsuite>",
		      "a.js:0 1 != 2");
	check_failure(
		"<testsuite name='s'><testcase classname='' name='a'><error message='collection failure'>a.py:1: in x\n"
		"E   KeyError: 1</error></testcase></testsuite>",
		":0 KeyError: 1");
}

TEST(control_characters_are_read)
{
	check_failure(
		"<testsuite name='s'><testcase classname='C' name='a'><failure>\033[1ma&#27;[31mb&#x1B;[0m&#0;</failure></testcase></testsuite>",
		":0 ab");
	check("<testsuite name='s'><testcase classname='C' name='a'><failure message='&#x1b;&#xD800;&#65535;'/></testcase><testcase classname='C' name='&#233;'></testcase></testsuite>",
	      "-C::a|+C::é|");
}

TEST(encodings_are_left_to_expat)
{
	static const char text[] = "<testsuite><testcase name='\xe9'/></testsuite>\n";
	auto_test_report struct test_report report = { 0 };
	auto_buf struct buf file = { 0 }, seen = { 0 };

	buf_puts(&file, "\xff\xfe");
	for (const char *at = text; *at; at++)
		buf_add(&file, (char[]){ *at, 0 }, 2);
	test_report_add_file(&report, &file);
	read_report(&report, "<?xml version='1.0' encoding='ISO-8859-1'?>"
			     "<testsuite><testcase name='\xe9'>\033</testcase></testsuite>");
	read_report(&report, "\xef\xbb\xbf<testsuite><testcase name='é'/></testsuite>");
	summarize(&report, &seen);
	assert_string_equal(seen.data, "+é|+é|+é|");
	check_problem(text, "encoding");
	check_problem("<?xml version='1.0' encoding='windows-1252'?><testsuite/>",
		      "declares an encoding");
}

TEST(damaged_junit_is_a_problem)
{
	auto_buf struct buf deep = { 0 };

	check("<testsuite><testcase name='a'/><testcase name='b'>", "+a|!");
	check_problem("<!DOCTYPE x [<!ENTITY e 'a'>]><testsuite><testcase name='&e;'/></testsuite>",
		      "DTD");
	for (int i = 0; i < 1000; i++)
		buf_puts(&deep, "<testsuite>");
	check(deep.data, "!");
}

TEST(trx_is_read)
{
	static const char run[] =
		"<TestRun><Results>\n"
		"<UnitTestResult testId='1' testName='Adds' outcome='Failed'><Output><ErrorInfo>\n"
		"<Message>3 is not 2</Message>\n"
		"<StackTrace>  at N.C.Adds() in /w/C.cs:line 7</StackTrace>\n"
		"</ErrorInfo></Output></UnitTestResult>\n"
		"<UnitTestResult testId='2' testName='N.C.Rows' outcome='Passed'><InnerResults>\n"
		"<UnitTestResult testId='2' testName='N.C.Rows (1)' outcome='Passed'/>\n"
		"</InnerResults></UnitTestResult>\n"
		"<UnitTestResult testName='Later' outcome='NotExecuted'/>\n"
		"</Results><TestDefinitions>\n"
		"<UnitTest id='1'><TestMethod className='N.C, Tests, Version=1'/></UnitTest>\n"
		"<UnitTest id='2'><TestMethod className='N.C'/></UnitTest>\n"
		"</TestDefinitions></TestRun>";

	check(run, "-N.C.Adds|+N.C.Rows (1)|?Later|");
	check_failure(run, "/w/C.cs:7 3 is not 2");
	check("<TestRun><ResultSummary outcome='Aborted'/></TestRun>",
	      "-the test run was aborted{,}|...");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(junit_is_read_in_its_dialects),
		cmocka_unit_test(pytest_writes_a_failed_try_as_a_pass),
		cmocka_unit_test(invented_cases_are_stand_ins),
		cmocka_unit_test(a_failure_outside_a_case_is_a_stand_in),
		cmocka_unit_test(a_failure_has_its_message_and_place),
		cmocka_unit_test(control_characters_are_read),
		cmocka_unit_test(encodings_are_left_to_expat),
		cmocka_unit_test(damaged_junit_is_a_problem),
		cmocka_unit_test(trx_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
