#include "unit.h"

#include "findings/findings.h"
#include "job/label.h"

/* The findings of the step "lint" in the directory "app". */
static void find(const char *output, const char *report, struct findings *findings)
{
	auto_job struct job job = { 0 };
	auto_result struct result result = { 0 };
	struct step *step = job_add_step(&job, "lint", "main");
	struct collected *file;

	step->dir = xstrdup("app");
	label_add(step, LABEL_REPORT, "");
	result_init(&result, &job);
	capture_add(&result.outcomes->streams[STREAM_STDOUT], output, strlen(output));
	file = append(result.outcomes->files, result.outcomes->file_count);
	file->size = (int64_t)strlen(report);
	buf_puts(&file->data, report);
	findings_of_step(&result, 0, findings);
}

static void check(const char *output, const char *report, const char *expected)
{
	auto_findings struct findings findings = { 0 };
	auto_buf struct buf seen = { 0 };

	find(output, report, &findings);
	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *each = &findings.items[i];

		buf_printf(&seen, "%s%s %d %d %c %s: %.*s", i ? "|" : "", each->path,
			   (int)each->line, (int)each->column, each->warning ? 'W' : 'E',
			   each->title, (int)strcspn(each->message, "\n"), each->message);
	}
	assert_string_equal(buf_text(&seen), expected);
}

TEST(compilers_and_linters_are_understood)
{
	static const char *const rows[][2] = {
		{ "\033[1ma.c:3:7: \033[31merror:\033[m no\na.c:1:1: note: here\na.c:3:7: error: no",
		  "app/a.c 3 7 E lint: error: no" },
		{ "../lib/b.h:2:1: warning: hm", "lib/b.h 2 1 W lint: warning: hm" },
		{ "error[E0308]: types\n --> src/m.rs:4:9\n  |\nnote: see\n --> src/m.rs:1:1",
		  "app/src/m.rs 4 9 E lint: error[E0308]: types" },
		{ "a.ts(3,7): error TS1: no\nb.ts:1:2 - error TS2: no",
		  "app/a.ts 3 7 E lint: error TS1: no|app/b.ts 1 2 E lint: error TS2: no" },
		{ "\n/workspace/a b.js\n  1:5  error  no  eqeqeq\n  20:1  warning  hm  semi\n",
		  "a b.js 1 5 E lint: no  eqeqeq|a b.js 20 1 W lint: hm  semi" },
		{ "./a.py:1:80: W505 long\na.py:2: error: no  [arg-type]\na.py:3: in f",
		  "app/a.py 1 80 W lint: W505 long|app/a.py 2 0 E lint: error: no  [arg-type]" },
		{ "# pkg\n./m.go:5:2: undefined: x\nvet: n.go:1:1: no",
		  "app/m.go 5 2 E lint: undefined: x|app/n.go 1 1 E lint: no" },
		{ "[WARNING] /workspace/A.java:[3,7] hm\nB.java:4: error: no",
		  "A.java 3 7 W lint: hm|app/B.java 4 0 E lint: error: no" },
		{ "/usr/include/a.h:1:1: error: no\n../../a.c:1: no\nnode_modules/a.js:1: no\n"
		  "12:30:01: started\n127.0.0.1:80: refused\na.c:0: no\na.c:99999999999: no",
		  "" },
	};

	for (size_t i = 0; i < COUNT(rows); i++)
		check(rows[i][0], "", rows[i][1]);
}

TEST(a_failed_test_is_placed_by_its_trace)
{
	check("t.py:9: AssertionError\n",
	      "<testsuite><testcase classname='t' name='a'><failure message='assert 1 == 2'>"
	      "def a():\n\nt.py:9: AssertionError</failure></testcase>"
	      "<testcase name='b' file='u.py' line='4'><error/></testcase></testsuite>",
	      "app/t.py 9 0 E t::a: assert 1 == 2|app/u.py 4 0 E b: failed");
	check("",
	      "1..1\nnot ok 1 a\n  ---\n  duration_ms: 2\n  error: no\n  stack: |-\n    f (node:internal/a.js:1:1)\n"
	      "    g (file:///workspace/t.mjs:5:3)\n  ...\n",
	      "t.mjs 5 3 E a: error: no");
}

TEST(findings_are_bounded)
{
	auto_findings struct findings findings = { 0 };
	auto_buf struct buf output = { 0 };

	buf_printf(&output, "a.c:1: \xff%05000d\n", 0);
	for (int line = 2; line < 1000; line++)
		buf_printf(&output, "a.c:%d: no\n", line);
	find(output.data, "", &findings);
	assert_int_equal(findings.count, MAX_FINDINGS);
	assert_int_equal(strlen(findings.items[0].message), 2000);
	assert_memory_equal(findings.items[0].message, "\xef\xbf\xbd", 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compilers_and_linters_are_understood),
		cmocka_unit_test(a_failed_test_is_placed_by_its_trace),
		cmocka_unit_test(findings_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
