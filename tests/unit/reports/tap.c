#include "reports.h"

TEST(tap_is_read_with_directives_and_subtests)
{
	check("1..5\n"
	      "ok 1 - a \\# b\n"
	      "not ok 2 c # TODO\n"
	      "ok # skip\n"
	      "not ok 4 - d\n"
	      "okay\n"
	      "ok 5 e",
	      "+a # b|?c|?test 3|-d|+e|");
	check("not ok 1 a\n  ---\n  error: |\n    ...\n    ok 2 b\n  ...\n1..1\n", "-a|");
	check("# Subtest: s\n    ok 1 a\n    not ok 2 b\n    1..2\nnot ok 1 s\n1..1",
	      "+s > a|-s > b|");
	check("    # Subtest: s\n    ok 1 a\n    1..1\nok 1 s\n1..1", "+s > a|");
	check("# Subtest: s\n    ok 1 a\nnot ok 1 s\n1..1", "+s > a|-s{s,}|");
	check("1..2\n"
	      "ok 1 - calc # time=3ms {\n"
	      "    1..1\n"
	      "    ok 1 - adds\n"
	      "}\n"
	      "ok 2 - reads {\n",
	      "+calc > adds|+reads {|");
	check("1..0 # SKIP\n", "");
}

TEST(a_name_keeps_its_hashes_and_loses_its_duration)
{
	check("1..4\n"
	      "not ok 1 List#skip drops\n"
	      "ok 2 A#b # skip\n"
	      "not ok 3 a # todos\n"
	      "ok 4 b # time=1.5ms\n",
	      "-List#skip drops|?A#b|-a # todos|+b|");
	check("1..2\nok 1 a in 5ms in 71ms\nok 2 b in 3ms # skip\n", "+a in 5ms|?b|");
	check("1..2\nok 1 a\nok 2 ends in 5ms\n", "+a|+ends in 5ms|");
}

TEST(results_are_checked_against_the_plan)
{
	check("1..2\nok 1 a\n", "+a|...");
	check("ok 1 a\n", "+a|...");
	check("1..1\nok 1 a\nBail out!\n", "+a|...");
	check("1..3\nok 1 a\nok 2 b\nok 2 b\n", "+a|+b|+b|!");
	check("1..2\nok 1 a\nok 7 b\n", "+a|+b|!");
	check("1..2\nok 2 b\nok 1 a\n", "+b|+a|");
	check("# Subtest: s\n    1..2\n    ok 1 a\nok 1 s\n1..1", "+s > a|...");
}

TEST(documents_may_follow_each_other)
{
	check("ok 1 a\n1..1\n1..1\nok 1 b\nok 1 c\n1..1\nTAP version 13\nok 1 d\n1..1\n",
	      "+a|+b|+c|+d|");
	check("TAP version 13\nok 1 a\nTAP version 13\nok 1 b\n1..1\n", "+a|+b|...");
	check("t/a.t .. \nok 1\n1..1\nok\nt/b.t .. \n1..1\nok 1\nok\n",
	      "+t/a.t > test 1|+t/b.t > test 1|");
}

TEST(other_text_is_not_tap)
{
	check("hello\n", "none");
	check("ok\nnot ok\nok 200\n", "none");
	check("ok  \tex/a\t0.1s\nok  \tex/b\t(cached)\n", "none");
}

TEST(tape_names_its_tests_in_comments)
{
	static const char tape[] = "TAP version 13\n"
				   "# adds\n"
				   "not ok 1 same\n"
				   "  ---\n"
				   "    expected: 2\n"
				   "    actual:   '2'\n"
				   "    at: Test.run (/w/a.js:4:3)\n"
				   "  ...\n"
				   "# zero\n"
				   "#   a note\n"
				   "ok 2 same\n"
				   "1..2\n"
				   "# tests 2\n";

	check(tape, "-adds > same|+zero > same|");
	check_failure(tape, "/w/a.js:4 expected: 2\nactual: '2'");
	check("TAP version 13\n# printed\nok 1 - a\n1..1\n", "+a|");
	check("1..1\n# a note\nok 1 a\n", "+a|");
}

TEST(mocha_is_read_among_what_its_tests_print)
{
	static const char mocha[] = "ok\n"
				    "not ok 1 calc adds\n"
				    "  1 is not 2\n"
				    "  Error: 1 is not 2\n"
				    "      at f (node_modules/x/x.js:1:1)\n"
				    "      at g (test/a.js:3:9)\n"
				    "not ok 1 db \"before all\" hook for \"opens\"\n"
				    "# tests 2\n"
				    "1..2\n";

	check(mocha, "-calc adds|-db \"before all\" hook for \"opens\"{db,}|");
	check_failure(mocha, "test/a.js:3 1 is not 2");
}

TEST(ava_leaves_its_stand_ins_out_of_the_plan)
{
	check("TAP version 13\n"
	      "not ok 1 - TypeError: no\n"
	      "  ---\n"
	      "    name: TypeError\n"
	      "  ...\n"
	      "not ok 2 - b.js exited with a non-zero exit code: 1\n"
	      "not ok 3 - a › before hook\n"
	      "not ok 4 - a › runs the before hook\n"
	      "1..1\n"
	      "# tests 1\n",
	      "-TypeError: no{,}|-b.js exited with a non-zero exit code: 1{,b.js}|-a › before hook{a,}|-a › runs the before hook|");
}

TEST(a_timeout_of_node_tap_stands_in_for_its_file_or_test)
{
	check("TAP version 14\n"
	      "1..2\n"
	      "# Subtest: a.js\n"
	      "    not ok 1 - wrong\n"
	      "not ok 1 - timeout!\n"
	      "# Subtest: b.js\n"
	      "    # Subtest: slow\n"
	      "        not ok 1 - timeout!\n"
	      "        1..1\n"
	      "    not ok 1 - slow\n"
	      "    1..1\n"
	      "not ok 2 - b.js\n",
	      "-a.js > wrong|-a.js > timeout!{a.js,}|-b.js > slow > timeout!{b.js > slow,}|");
}

TEST(node_shows_a_failed_hook_beside_a_failed_test)
{
	static const char suite[] = "TAP version 13\n"
				    "# Subtest: db\n"
				    "    # Subtest: opens\n"
				    "    not ok 1 - opens\n"
				    "      ---\n"
				    "      location: '/w/a.js:2:1'\n"
				    "      error: 'no'\n"
				    "      stack: |-\n"
				    "        open (/w/db.js:9:1)\n"
				    "        run (/w/a.js:3:5)\n"
				    "      ...\n"
				    "    1..1\n"
				    "not ok 1 - db\n"
				    "  ---\n"
				    "  failureType: 'hookFailed'\n"
				    "  ...\n"
				    "# Subtest: empty\n"
				    "ok 2 - empty\n"
				    "  ---\n"
				    "  type: 'suite'\n"
				    "  ...\n"
				    "1..2\n";

	static const char crash[] = "# SyntaxError: bad\n"
				    "# Subtest: a.js\n"
				    "not ok 1 - a.js\n"
				    "  ---\n"
				    "  exitCode: 1\n"
				    "  error: 'test failed'\n"
				    "  ...\n"
				    "1..1\n";

	check(suite, "-db > opens|-db{db,}|");
	check_failure(suite, "/w/a.js:3 no");
	check(crash, "-a.js{,a.js}|");
	check_failure(crash, ":0 SyntaxError: bad");
	check("# Subtest: a\n"
	      "ok 1 - a\n"
	      "# Error: Test \"a\" generated asynchronous activity after the test ended.\n"
	      "1..1\n",
	      "+a|-an error after a test ended{,}|");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tap_is_read_with_directives_and_subtests),
		cmocka_unit_test(a_name_keeps_its_hashes_and_loses_its_duration),
		cmocka_unit_test(results_are_checked_against_the_plan),
		cmocka_unit_test(documents_may_follow_each_other),
		cmocka_unit_test(other_text_is_not_tap),
		cmocka_unit_test(tape_names_its_tests_in_comments),
		cmocka_unit_test(mocha_is_read_among_what_its_tests_print),
		cmocka_unit_test(ava_leaves_its_stand_ins_out_of_the_plan),
		cmocka_unit_test(a_timeout_of_node_tap_stands_in_for_its_file_or_test),
		cmocka_unit_test(node_shows_a_failed_hook_beside_a_failed_test),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
