#include "findings_step.h"

#include "base/utf8.h"

/* Each finding as "PATH LINE COLUMN E|W FIRST LINE", or with `brief` as "PATH:LINE". */
static void check_step(const struct step_output *step, bool brief, const char *expected)
{
	auto_findings struct findings findings = { 0 };
	auto_buf struct buf seen = { 0 };

	findings_add(&findings, step);
	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *each = &findings.items[i];

		buf_printf(&seen, "%s%s%c%d", i ? "|" : "", each->path, brief ? ':' : ' ',
			   (int)each->line);
		if (!brief)
			buf_printf(&seen, " %d %c %.*s", (int)each->column,
				   each->warning ? 'W' : 'E', (int)strcspn(each->message, "\n"),
				   each->message);
	}
	assert_string_equal(buf_text(&seen), expected);
}

static void check(const char *files, const char *output, bool brief, const char *expected)
{
	auto_example struct example example = { 0 };

	example_init(&example, files, output);
	check_step(&example.step, brief, expected);
}

TEST(with_no_list_of_files_a_path_is_taken_on_trust)
{
	static const char *const rows[][2] = {
		{ "\033[1ma.c:3:7: \033[31merror:\033[m no\na.c:1:1: note: here\na.c:3:7: error: no",
		  "app/a.c 3 7 E error: no" },
		{ "../lib/b.h:2:1: warning: hm", "lib/b.h 2 1 W warning: hm" },
		{ "error[E0308]: types\n --> src/m.rs:4:9\n  |\nnote: see\n --> src/m.rs:1:1",
		  "app/src/m.rs 4 9 E error[E0308]: types" },
		{ "a.ts(3,7): error TS1: no\nb.ts:1:2 - error TS2: no",
		  "app/a.ts 3 7 E error TS1: no|app/b.ts 1 2 E error TS2: no" },
		{ "\n/workspace/a b.js\n  1:5  error  no  eqeqeq\n  20:1  warning  hm  semi\n",
		  "a b.js 1 5 E no  eqeqeq|a b.js 20 1 W hm  semi" },
		{ "./a.py:1:80: W505 long\na.py:2: error: no  [arg-type]\na.py:3: in f",
		  "app/a.py 2 0 E error: no  [arg-type]|app/a.py 1 80 W W505 long" },
		{ "# pkg\n./m.go:5:2: undefined: x\nvet: n.go:1:1: no",
		  "app/m.go 5 2 E undefined: x|app/n.go 1 1 E no" },
		{ "[WARNING] /workspace/A.java:[3,7] hm\nB.java:4: error: no",
		  "app/B.java 4 0 E error: no|A.java 3 7 W hm" },
		{ "/usr/include/a.h:1:1: error: no\n../../a.c:1: no\nnode_modules/a.js:1: no\n"
		  "12:30:01: started\n127.0.0.1:80: refused\na.c:0: no\na.c:99999999999: no",
		  "" },
	};

	for (size_t i = 0; i < COUNT(rows); i++)
		check(NULL, rows[i][0], false, rows[i][1]);
}

TEST(each_tool_is_understood)
{
	/* The file, the output, and what follows the file's name in the finding. */
	static const char *const rows[][3] = {
		{ "bin/tool", "\nIn bin/tool line 3:\nls $1\n   ^-- SC2086 (info): quote",
		  "3 4 W SC2086 (info): quote" },
		{ "a.sh", "a.sh:3:6: note: quote [SC2086]", "3 6 W note: quote [SC2086]" },
		{ "bin/tool", "bin/tool: line 3: x: command not found",
		  "3 0 E x: command not found" },
		{ "bin/tool", "bin/tool: 3: x: not found", "3 0 E x: not found" },
		{ "Makefile", "Makefile:3: *** no tab.  Stop.\nmake: *** [Makefile:9: all] Error 2",
		  "3 0 E *** no tab.  Stop." },
		{ "CMakeLists.txt", "CMake Error at CMakeLists.txt:3 (x):\n  no x", "3 0 E no x" },
		{ "c/é.yml", "c/é.yml\n  3:1       error    twice  (key-duplicates)",
		  "3 1 E twice  (key-duplicates)" },
		{ "a.py", "F401 [*] unused\n --> a.py:3:8\n  |", "3 8 E F401 [*] unused" },
		{ "src/lib.rs", "thread 'adds' (46) panicked at src/lib.rs:3:5:\nwrong",
		  "3 5 E wrong" },
		{ "a.py",
		  "Traceback (most recent call last):\n  File \"/workspace/app/a.py\", line 3, in f\n    g()\n"
		  "  File \"/usr/lib/a.py\", line 9, in g\n    raise Gone(1)\nGone: 1",
		  "3 0 E Gone: 1" },
		{ "a.py", "  File \"a.py\", line 3\n    def (\n        ^\nSyntaxError: no",
		  "3 0 E SyntaxError: no" },
		{ "é b.mjs", "file:///workspace/app/%C3%A9%20b.mjs:3\nx y\n  ^\n\nSyntaxError: no",
		  "3 0 E SyntaxError: no" },
		{ "a b.js",
		  "Error: no\n    at f (node:internal/a b.js:1:1)\n    at g (/workspace/app/a b.js:3:2)",
		  "3 2 E Error: no" },
		{ "spec/a_spec.rb",
		  "  1) calc adds\n     Failure/Error: wrong\n     # ./spec/a_spec.rb:3:in `block'",
		  "3 0 E Failure/Error: wrong" },
		{ "a.rb", "a.rb:3:in `f': no (RuntimeError)\n\tfrom a.rb:9:in `<main>'",
		  "3 0 E no (RuntimeError)" },
		{ "t/a.bats",
		  "not ok 1 adds\n# (in test file t/a.bats, line 3)\n#   `false' failed",
		  "3 0 E `false' failed" },
		{ "t/a.t", "#   Failed test 'adds'\n#   at t/a.t line 3.\n#   got: 1",
		  "3 0 E got: 1" },
		{ "a.pl", "gone at a.pl line 3.", "3 0 E gone at a.pl line 3." },
		{ "a.js",
		  "  ✘ [fail]: adds\n  ─\n\n  adds\n\n  a.js:3\n\n   3: t.fail();\n\n  Wrong\n",
		  "3 0 E Wrong" },
		{ "t.c", "t: ../t.c:3: main: Assertion `x' failed.",
		  "3 0 E main: Assertion `x' failed." },
		{ "src/a.c", UTF8_BOM "src\\a.c(3,1): error C1: no\r\n", "3 1 E error C1: no" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_free char *files = xasprintf("./app/%s\nother/%s", rows[i][0], rows[i][0]);
		auto_free char *expected = xasprintf("app/%s %s", rows[i][0], rows[i][2]);

		check(files, rows[i][1], false, expected);
		check("app/README", rows[i][1], false, "");
	}
}

TEST(a_path_is_resolved_from_where_its_tool_ran)
{
	static const char files[] =
		"app/a.c\napp/lib/a.c\napp/cli/a.c\napp/deep/er/only.c\napp/src/b.c\n"
		"app/p/ui/src/a.ts\napp/p/api/src/a.ts\napp/go.mod\napp/a_test.go\n"
		"app/pkg/a_test.go\napp/x/pkg/a_test.go\nother/pkg/a_test.go\nother/far.c\n"
		"core/src/lib.rs\napp/node_modules/m/i.js\n";
	static const char *const rows[][2] = {
		{ "make: Entering directory '/workspace/app/lib'\na.c:1:1: error: x\n"
		  "make: Leaving directory '/workspace/app/lib'\na.c:2:1: error: x",
		  "app/lib/a.c:1|app/a.c:2" },
		{ "make[1]: Entering directory '/workspace/app/lib'\nmake[1]: Leaving directory '/workspace/app/lib'\n"
		  "make[1]: Entering directory '/workspace/app/cli'\fa.c:1:1: warning: x\na.c:2:1: error: x\n"
		  "make[1]: *** [Makefile:2: all] Error 1",
		  "app/cli/a.c:2" },
		{ "ninja: Entering directory `out/debug'\n../../lib/a.c:1:1: error: x",
		  "app/lib/a.c:1" },
		{ "../a.c:1:1: error: x\n../../src/b.c:2:1: error: x", "app/a.c:1|app/src/b.c:2" },
		{ "only.c:1:1: error: x\nfar.c:1:1: error: x\nly.c:1:1: error: x",
		  "app/deep/er/only.c:1" },
		{ "src/a.ts(1,1): error TS1: x", "" },
		{ "src/a.ts(1,1): error TS1: x\fnpm error path /workspace/app/p/ui",
		  "app/p/ui/src/a.ts:1" },
		{ "> web@1.0.0 check\nsrc/a.ts(1,1): error TS1: x\n> back@1.0.0 check\nsrc/a.ts(2,1): error TS1: x\f"
		  "npm error path /workspace/app/p/ui\nnpm error workspace web@1.0.0\n"
		  "npm error path /workspace/app/p/api\nnpm error workspace back@1.0.0",
		  "app/p/ui/src/a.ts:1|app/p/api/src/a.ts:2" },
		{ "p/ui check$ tsc\np/api check$ tsc\np/ui check: src/a.ts(1,1): error TS1: x",
		  "app/p/ui/src/a.ts:1" },
		{ "[@x/ui]: src/a.ts(1,1): error TS1: x\n@x/api:check: src/a.ts(2,1): error TS1: x",
		  "app/p/ui/src/a.ts:1|app/p/api/src/a.ts:2" },
		{ "--- FAIL: TestA (0s)\n    a_test.go:1: x\nFAIL\tex/m\t1s\n--- FAIL: TestA (0s)\n    a_test.go:2: x\nFAIL\tex/m/pkg\t1s\n"
		  "--- FAIL: TestA (0s)\n    a_test.go:3: x\nFAIL\tex/m/x/pkg\t1s",
		  "app/a_test.go:1|app/pkg/a_test.go:2|app/x/pkg/a_test.go:3" },
		{ "=== RUN   TestA\n    a_test.go:1: hello\n--- PASS: TestA (0s)\n=== RUN   TestB\n    a_test.go:2: x\n"
		  "--- FAIL: TestB (0s)\nFAIL\tex/m/pkg\t1s",
		  "app/pkg/a_test.go:2" },
		{ "error: x\n --> core/src/lib.rs:1:1", "core/src/lib.rs:1" },
		{ "/usr/src/lib/a.c:1:1: error: x\nnode_modules/m/i.js:1:1: error: x", "" },
	};

	for (size_t i = 0; i < COUNT(rows); i++)
		check(files, rows[i][0], true, rows[i][1]);
}

TEST(a_step_that_passed_has_only_what_checkers_say)
{
	auto_example struct example example = { 0 };

	example_init(
		&example, "app/a.c\napp/a.js\napp/a_test.go",
		"    a_test.go:3: hello\na.js:1: started\nError: meant\n    at f (a.js:2:1)\na.c:4:1: warning: hm");
	example.step.failed = false;
	check_step(&example.step, true, "app/a.c:4");
}

TEST(a_reported_failure_is_not_annotated_again_from_the_output)
{
	const struct failure failure = { (char *)"t::a",
					 .details =
						 (char *)"E   assert 0\n\nt.py:9: AssertionError" };
	auto_example struct example example = { 0 };
	auto_findings struct findings findings = { 0 };

	example_init(&example, "app/t.py", "t.py:9: error: no");
	example.step.failures = &failure;
	example.step.failure_count = 1;
	findings_add(&findings, &example.step);
	assert_int_equal(findings.count, 1);
	assert_string_equal(findings.items[0].title, "t::a");
	assert_string_equal(findings.items[0].message, "assert 0");
}

TEST(findings_are_bounded_and_errors_come_first)
{
	auto_example struct example example = { 0 };
	auto_findings struct findings findings = { 0 };
	auto_buf struct buf output = { 0 };

	for (int line = 2; line < 1000; line++)
		buf_printf(&output, "a.c:%d: warning: hm\n", line);
	buf_printf(&output, "a.c:1: \xff%05000d\n", 0);
	example_init(&example, NULL, output.data);
	findings_add(&findings, &example.step);
	assert_int_equal(findings.count, MAX_FINDINGS);
	assert_string_equal(findings.items[0].title, "lint");
	assert_int_equal(strlen(findings.items[0].message), 2000);
	assert_memory_equal(findings.items[0].message, "\xef\xbf\xbd", 3);
}

TEST(a_list_of_files_is_searched_by_whole_names)
{
	static const char first[] = "./b/a.c\nxa.c\n\n-a.c\nbad\xff\n",
			  second[] = "a.c\nb/a.c\nc/b/a.c";
	auto_file_list struct file_list files = { 0 };
	const struct listed_file *found;

	file_list_add(&files, first, strlen(first));
	file_list_add(&files, second, strlen(second));
	assert_int_equal(files.count, 5);
	assert_true(file_list_has(&files, "b/a.c"));
	assert_false(file_list_has(&files, "c/a.c"));
	assert_int_equal(file_list_ending(&files, "a.c", &found), 3);
	assert_int_equal(file_list_ending(&files, "b/a.c", &found), 2);
	assert_string_equal(found[1].path, "c/b/a.c");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(with_no_list_of_files_a_path_is_taken_on_trust),
		cmocka_unit_test(each_tool_is_understood),
		cmocka_unit_test(a_path_is_resolved_from_where_its_tool_ran),
		cmocka_unit_test(a_step_that_passed_has_only_what_checkers_say),
		cmocka_unit_test(a_reported_failure_is_not_annotated_again_from_the_output),
		cmocka_unit_test(findings_are_bounded_and_errors_come_first),
		cmocka_unit_test(a_list_of_files_is_searched_by_whole_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
