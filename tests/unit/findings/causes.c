#include "findings_step.h"

#include "findings/cause.h"

static const char files[] =
	"app/src/lib.js\napp/t/a.js\napp/t/a.cpp\napp/calc.py\napp/tests/test_a.py\n"
	"app/tests/helpers.py\napp/a.c\napp/src/test/java/ex/ATest.java\n"
	"app/src/main/java/ex/A.java\napp/src/main/java/ex/Assert.java\n"
	"app/one/a_test.go\napp/two/a_test.go\n";

/* `expected` is "PATH:LINE MESSAGE", or "" for no cause. */
static void check(const struct cause *cause, const char *expected)
{
	auto_free char *seen = cause->message
				       ? xasprintf("%s:%d %s", cause->path ? cause->path : "",
						   cause->line, cause->message)
				       : xstrdup("");

	assert_string_equal(seen, expected);
}

TEST(a_test_has_its_assertion_and_its_own_line)
{
	static const struct {
		const char *name, *message, *details, *output, *expected, *file;
		int line;
	} rows[] = {
		{ "a", NULL, NULL, "", ":0 failed" },
		{ "big", NULL, NULL,
		  "Start 2: big\nThe following tests FAILED:\n\t 2 - big (SEGFAULT)\n",
		  ":0 2 - big (SEGFAULT)" },
		{ "a", "wrong", NULL, "", "app/t/a.cpp:3 wrong", "t/a.cpp", 3 },
		{ "a", "wrong", NULL, "", ":0 wrong", "gone.cpp", 3 },
		{ "a", "2 failed", NULL, "", ":0 2 failed" },
		{ "ex.ATest::a", "wrong",
		  "java.lang.AssertionError: wrong\n\tat org.junit.Assert.fail(Assert.java:1)\n"
		  "\tat ex.A.f(A.java:2)\n\tat app//ex.ATest$In.a(ATest.java:3)\n",
		  "", "app/src/test/java/ex/ATest.java:3 java.lang.AssertionError: wrong" },
		{ "a", "Not equal:2 !== 3",
		  "Error [ERR_TEST_FAILURE]: Not equal:\n\n2 !== 3\n    at x (node:a:1:1) {\n"
		  "  cause: AssertionError: Not equal:\n  \n  2 !== 3\n      at f (/workspace/app/src/lib.js:2:7)\n"
		  "      at /workspace/app/t/a.js:4:1\n}",
		  "", "app/t/a.js:4 AssertionError: Not equal:\n  2 !== 3" },
		{ "a", NULL,
		  "duration_ms: 2\nlocation: '/workspace/app/t/a.js:1:1'\nerror: 'no'\nexpected: 3\nactual: 2\n"
		  "stack: |-\n  f (node:internal/a.js:1:1)\n  g (file:///workspace/app/t/a.js:5:3)\n",
		  "", "app/t/a.js:5 no\nexpected: 3\nactual: 2" },
		{ "a", "timed out",
		  "duration_ms: 2\nlocation: '/workspace/app/t/a.js:1:1'\nerror: 'timed out'\n", "",
		  "app/t/a.js:1 timed out" },
		{ "a", "assert 1 == 2",
		  "    def test_a():\n>       same(1, 2)\n\ntests/test_a.py:7: \n_ _ _ _ _\n"
		  "E       assert 1 == 2\nE         more\n\ntests/helpers.py:3: AssertionError",
		  "", "app/tests/test_a.py:7 assert 1 == 2\n  more" },
		{ "a", "collection failure",
		  "tests/test_a.py:2: in <module>\n    import calc\nE     File \"/workspace/app/calc.py\", line 4\n"
		  "E       def (\nE           ^\nE   SyntaxError: no",
		  "", "app/calc.py:4 SyntaxError: no\ncollection failure" },
		{ "ex/m/two::TestA", NULL,
		  "=== RUN   TestA\n    a_test.go:4: hello\n    a_test.go:5: got 1\n--- FAIL: TestA (0s)\n",
		  "", "app/two/a_test.go:5 hello\ngot 1" },
		{ "ex/m/two::TestA", NULL, "a_test.go:5: got 1\n        want 2\n", "",
		  "app/two/a_test.go:5 got 1\nwant 2" },
		{ "ex/m/two::TestA", NULL, NULL,
		  "--- FAIL: TestA (0s)\n    a_test.go:4: one\nFAIL\tex/m/one\t1s\n"
		  "--- FAIL: TestA (0s)\n    a_test.go:5: two\nFAIL\tex/m/two\t1s\n",
		  "app/two/a_test.go:5 two" },
		{ "calc::adds", NULL, NULL,
		  "✖ adds_more\n  Error: other\n✖ adds (1ms)\n  Error: mine\n      at t/a.js:6:1\n",
		  "app/t/a.js:6 Error: mine" },
		{ "calc.f", "002 \n003     >>> f(1)\n004     1",
		  "002 \n003     >>> f(1)\n004     1\n005     >>> f(2)\nExpected:\n    5\nGot:\n    4\n\n"
		  "/workspace/app/calc.py:5: DocTestFailure",
		  "", "app/calc.py:5 >>> f(2)\nExpected:\n    5\nGot:\n    4" },
		{ "unity", NULL, "t/a.cpp:9:a:PASS\nt/a.cpp:8:b:IGNORE\nt/a.cpp:3:c:FAIL: no\n", "",
		  "app/t/a.cpp:3 t/a.cpp:9:a:PASS\nt/a.cpp:8:b:IGNORE\nt/a.cpp:3:c:FAIL: no" },
		{ "a", "\033[31mred\033[m \xff", NULL, "", ":0 red \xef\xbf\xbd" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		const struct failure failure = { .name = (char *)rows[i].name,
						 .file = (char *)rows[i].file,
						 .message = (char *)rows[i].message,
						 .details = (char *)rows[i].details,
						 .line = rows[i].line };
		auto_example struct example example = { 0 };
		auto_cause struct cause cause = { 0 };

		example_init(&example, files, rows[i].output);
		cause_of_test(&example.step, &failure, &cause);
		check(&cause, rows[i].expected);
	}
}

TEST(a_step_has_the_part_that_explains_it)
{
	/* The output, the baseline's and the cause. */
	static const char *const rows[][3] = {
		{ " \n\n", NULL, "" },
		{ "1\n2\n3\n4\n5\nmake: *** [all] Error 1", NULL, ":0 2\n3\n4\n5" },
		{ "make: *** [all] Error 1", NULL, ":0 make: *** [all] Error 1" },
		{ "\fa.c:1:1: warning: hm\na.c:2:1: error: first\na.c:3:1: error: second\nmake: *** [all] Error 1",
		  NULL, "app/a.c:2 error: first" },
		{ "a.c:9:1: error: old\na.c:12:1: error: new", "a.c:2:1: error: old",
		  "app/a.c:12 error: new" },
		{ "a.c:9:1: error: old\ntook 3s", "a.c:2:1: error: old\ntook 4s",
		  "app/a.c:9 error: old" },
		{ "/usr/include/x.h:1:1: error: no\nnpm error code 1", NULL,
		  ":0 /usr/include/x.h:1:1: error: no" },
		{ "Error: logged\n✔ logs\n  1) adds:\n     Error: real\n      at f (t/a.js:3:1)",
		  NULL, "app/t/a.js:3 Error: real\n1) adds:" },
		{ "Error: logged\n\n\nthe sum is off", "Error: logged\n\n\nall good",
		  ":0 the sum is off\nError: logged" },
		{ "ok 1 handles an error\nAssertionError: expected 1\ncoverage of file 1\ncoverage of file 2",
		  "ok 1 handles an error\ncoverage of file 1", ":0 AssertionError: expected 1" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_example struct example example = { 0 };
		auto_cause struct cause cause = { 0 };

		example_init(&example, files, rows[i][0]);
		assert_int_equal(cause_of_step(&example.step, rows[i][1], &cause),
				 *rows[i][2] != 0);
		check(&cause, rows[i][2]);
	}
}

#define ADDS "✖ adds (3ms)\n  AssertionError: values differ\n      at t/a.js:3:1\n\n"

TEST(only_a_new_and_clear_error_is_not_reported)
{
	const struct failure failure = {
		(char *)"calc::adds",
		.details = (char *)"AssertionError: values differ\n at t/a.js:3:1"
	};
	static const char *const rows[][3] = {
		{ ADDS
		  "ℹ fail 1\nnpm error code 1\nerror: test failed, to rerun\nmake: *** [t] Error 1",
		  "ℹ fail 2", "" },
		{ "  1) calc\n       adds:\n     AssertionError: values differ\n      at t/a.js:3:1",
		  "", "" },
		{ "--- FAIL: adds (0s)\npanic: nil map\n", "", "" },
		{ "1/2 Test #1: adds ....***Failed  0.1 sec\nSegmentation fault\n", "", "" },
		{ "Error: port 4012 of /tmp/abc is taken\n",
		  "Error: port 77 of /tmp/xyz is taken\n", "" },
		{ "✔ throws TypeError: no\n  console.error\n    Error: meant\n\nstderr | a.js\nError: meant\n",
		  "", "" },
		{ ADDS "✖ db (1ms)\n\n  Error: cannot close\n      at t/a.js:6:1", ADDS,
		  "app/t/a.js:6 Error: cannot close\n✖ db (1ms)" },
		{ ADDS "✖ db (1ms)\n\n  AssertionError: values differ\n      at t/a.js:6:1", ADDS,
		  "app/t/a.js:6 AssertionError: values differ\n✖ db (1ms)" },
		{ ADDS "\fTypeError: late\n    at src/lib.js:2:1", ADDS,
		  "app/src/lib.js:2 TypeError: late" },
		{ "stderr | a.js\nhello\n\nSegmentation fault", "", ":0 Segmentation fault" },
		{ "⎯⎯ Unhandled Rejection ⎯⎯\nError: lost\n ❯ t/a.js:6:4", "",
		  "app/t/a.js:6 Error: lost\n⎯⎯ Unhandled Rejection ⎯⎯" },
		{ ADDS "a.c:1:1: error: no", ADDS, "app/a.c:1 error: no" },
		{ "\fa.o: undefined reference to `f'", ADDS, ":0 a.o: undefined reference to `f'" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_example struct example example = { 0 };
		auto_cause struct cause cause = { 0 };
		bool found;

		example_init(&example, files, rows[i][0]);
		example.step.failures = &failure;
		example.step.failure_count = 1;
		found = cause_not_reported(&example.step, rows[i][1], &cause);
		check(&cause, rows[i][2]);
		assert_int_equal(found, cause.message != NULL);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_test_has_its_assertion_and_its_own_line),
		cmocka_unit_test(a_step_has_the_part_that_explains_it),
		cmocka_unit_test(only_a_new_and_clear_error_is_not_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
