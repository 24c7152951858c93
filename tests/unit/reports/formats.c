#include "reports.h"

#define EQUALS "======================================================================\n"
#define DASHES "----------------------------------------------------------------------\n"

TEST(unittest_is_read)
{
	static const char output[] = "m (unittest.loader._FailedTest.m) ... ERROR\n"
				     "test_a (t.A.test_a)\n"
				     "Adds ... up. ... FAIL\n"
				     "test_b (t.A) ... printed\n"
				     "ok\n"
				     "test_c (t.A) ... test_d (t.A) ... skipped 'no'\n"
				     "ERROR\n" EQUALS "FAIL: test_c (t.A) (i=1)\n" EQUALS
				     "ERROR: setUpClass (t.B)\n" DASHES "Ran 5 tests in 0.1s\n";

	static const char failure[] = "test_a (t.A) ... FAIL\n" EQUALS "FAIL: test_a (t.A)\n" DASHES
				      "  File \"/w/t.py\", line 4, in test_a\n"
				      "    check()\n"
				      "AssertionError: 1 != 2\n" DASHES "Ran 1 test in 0.1s\n";

	check(output,
	      "-m{m,m}|-t.A::test_a|+t.A::test_b|-t.A::test_c|?t.A::test_d|-t.B::setUpClass{t.B,}|");
	check_failure(failure, "/w/t.py:4 AssertionError: 1 != 2");
	check("test_a (t.A) ... ok\ntest_b (t.A) ... ", "+t.A::test_a|-t.A::test_b|...");
	check_problem("..\n" DASHES "Ran 2 tests in 0.1s\n", "-v");
	check("checking (gcc) ... ok\n", "none");
}

TEST(jest_is_read)
{
	static const char json[] =
		"{\"numFailedTestSuites\":2,\"testResults\":[\n"
		"{\"name\":\"/workspace/a.js\",\"status\":\"failed\",\"message\":\"● c › x\",\n"
		"\"assertionResults\":[\n"
		"{\"ancestorTitles\":[\"c\"],\"title\":\"x\",\"status\":\"failed\",\n"
		"\"failureMessages\":[\"\\u001b[1mno\\n    at f (/workspace/a.js:3:1)\"]},\n"
		"{\"title\":\"\\u00e9 ]}\\\"\",\"status\":\"pending\"},\n"
		"{\"title\":\"\\ud800\",\"status\":\"passed\",\"invocations\":2},\n"
		"{\"title\":\"z\",\"status\":\"passed\",\"invocations\":1}]},\n"
		"{\"name\":\"b.js\",\"status\":\"failed\",\"assertionResults\":[]}]}";

	check(json, "-a.js::c > x|?a.js::é ]}\"|~a.js::\\ud800|+a.js::z|-b.js{b.js,b.js}|");
	check_failure(json, "a.js:3 no");
	check("{\"testResults\":[{\"name\":\"a\",\"status\":\"failed\",\n"
	      "\"message\":\"● Test suite failed to run\",\n"
	      "\"assertionResults\":[{\"title\":\"x\",\"status\":\"failed\"}]}]}",
	      "-a::x|-a{a,a}|");
	check("{\"testResults\":[],\"wasInterrupted\":true}", "...");
	check("{\"numTotalTestSuites\":1,\"testResults\":[", "!");
}

TEST(minitest_is_read)
{
	static const char output[] = "# Running:\n"
				     "A#test_a = printed\n"
				     "0.00 s = F\n"
				     "A#test_b = 0.00 s = .\n"
				     "Finished in 0.1s\n"
				     "  1) Failure:\n"
				     "A#test_a [a.rb:5]:\n"
				     "no\n"
				     "2 runs, 1 assertions\n";

	check(output, "-A#test_a|+A#test_b|");
	check_failure(output, "a.rb:5 no");
	check_problem("# Running:\n.\nFinished in 0.1s\n1 runs, 0 assertions\n", "-v");
}

TEST(automake_is_read)
{
	check("PASS: a\n"
	      "XFAIL: b\n"
	      "ERROR: c\n"
	      "# TOTAL: 3\n"
	      "ERROR: c\n"
	      "Testsuite summary for x\n"
	      "# TOTAL: 3\n",
	      "+a|?b|-c|");
	check("PASS: a\nTestsuite summary for x\n# TOTAL: 2\n", "+a|!");
	check("PASS: a\nERROR: b\n", "none");
}

TEST(mesons_log_is_read)
{
	check("{\"name\": \"a\", \"result\": \"OK\", \"returncode\": 0}\n"
	      "{\"name\": \"b\", \"result\": \"TIMEOUT\", \"returncode\": -15}\n",
	      "+a|-b|");
	check("{\"name\": \"a\"}\n", "none");
}

TEST(a_stream_may_hold_several_reports)
{
	check("ok 1 a\n"
	      "1..1\n"
	      "..<testsuite name=\"Mocha Tests\">\n"
	      "<testcase name='b'/>\n"
	      "</testsuite><?xml version='1.0'?><testsuite><testcase name='c'/></testsuite>ok 1 d\n"
	      "1..1\n"
	      "..{\"numTotalTestSuites\":1,\"testResults\":[{\"name\":\"e\",\"status\":\"failed\"}]}",
	      "+Mocha Tests > b|+c|-e{e,e}|+a|+d|");
	check("", "none");
	check("<b>bold</b>\n{}\n", "none");
}

TEST(other_formats_are_named)
{
	check_problem("<test-run/>", "NUnit");
	check_problem("<assemblies/>", "xUnit.net");
	check_problem("<testng-results/>", "TestNG");
	check_problem("<Site><Testing/></Site>", "--output-junit");
	check_problem("{\"type\":\"test\",\"name\":\"a\",\"event\":\"ok\"}", "libtest");
	check_problem("{\"stats\":{},\"tests\":[{\"fullTitle\":\"a\"}]}", "--reporter xunit");
	check_problem("{\"reportFormat\":\"CTRF\"}", "CTRF");
	check_problem("{\"examples\":[],\"summary\":{\"example_count\":0}}", "RSpec");
}

TEST(a_stop_gives_way_to_a_worse_problem)
{
	auto_test_report struct test_report report = { 0 };

	read_report(&report, "1..1\n");
	assert_true(report.cut_short);
	read_report(&report, "<test-run/>");
	read_report(&report, "1..1\n");
	read_report(&report, "no report");
	assert_true(report.found);
	assert_false(report.cut_short);
	assert_contains(report.problem, "NUnit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unittest_is_read),
		cmocka_unit_test(jest_is_read),
		cmocka_unit_test(minitest_is_read),
		cmocka_unit_test(automake_is_read),
		cmocka_unit_test(mesons_log_is_read),
		cmocka_unit_test(a_stream_may_hold_several_reports),
		cmocka_unit_test(other_formats_are_named),
		cmocka_unit_test(a_stop_gives_way_to_a_worse_problem),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
