#include "reports.h"

TEST(tests_are_named_by_their_target)
{
	static const char output[] =
		"     Running unittests src/lib.rs (target/debug/deps/ex-0a1b)\n"
		"running 4 tests\n"
		"test b - should panic ... ok\n"
		"test a ... FAILED\n"
		"test c ... ignored, slow\n"
		"test d ... printed\n"
		"ok\n"
		"failures:\n"
		"---- a stdout ----\n"
		"running 1 test\n"
		"test e ... ok\n"
		"thread 'a' panicked at src/lib.rs:7:5:\n"
		"1 is not 2\n"
		"note: run with `RUST_BACKTRACE=1`\n"
		"failures:\n"
		"    a\n"
		"test result: ok. 2 passed; 1 failed; 1 ignored; 0 measured\n";

	check(output, "+ex src/lib.rs::b|-ex src/lib.rs::a|?ex src/lib.rs::c|+ex src/lib.rs::d|");
	check_failure(output, "src/lib.rs:7 1 is not 2");
}

TEST(doc_tests_are_ordered_by_line_and_not_named_by_it)
{
	static const char output[] = "   Doc-tests ex\n"
				     "running 2 tests\n"
				     "test a.rs - f (line 10) - compile fail ... ok\n"
				     "test a.rs - f (line 9) ... FAILED\n"
				     "test result: ok. 1 passed; 1 failed; 0 ignored; 0 measured\n";

	check(output, "-ex doc-tests::a.rs - f|+ex doc-tests::a.rs - f|");
	check_failure(output, "a.rs:9 ");
}

TEST(a_target_that_aborts_is_a_stand_in)
{
	check("running 2 tests\n"
	      "test a ... ok\n"
	      "running 0 tests\n"
	      "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured\n",
	      "+a|-a test program{,}|...");
	check("     Running tests/t.rs (deps/t-0a)\n"
	      "error: test failed, to rerun pass `--test t`\n"
	      "running 0 tests\n"
	      "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured\n"
	      "error: 1 target failed:\n",
	      "-t tests/t.rs{t tests/t.rs,}|");
}

TEST(missing_results_are_a_problem)
{
	check_problem("running 2 tests\n"
		      "..\n"
		      "test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured\n",
		      "without -q");
	check("running 2 tests\n"
	      "test a ... ok\n"
	      "test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured\n",
	      "+a|!");
	check_problem("running 1 test\n"
		      "test a ... FAILED\n"
		      "test result: ok. 0 passed; 1 failed; 0 ignored; 0 measured\n"
		      "error: test failed, to rerun pass `--lib`\n",
		      "--no-fail-fast");
	check("running 2 tests\n", "none");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tests_are_named_by_their_target),
		cmocka_unit_test(doc_tests_are_ordered_by_line_and_not_named_by_it),
		cmocka_unit_test(a_target_that_aborts_is_a_stand_in),
		cmocka_unit_test(missing_results_are_a_problem),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
