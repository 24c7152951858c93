/* Damaged input must be read or refused, and never trusted; the sanitizers watch the rest. */
#include "unit.h"

#include "job/names.h"
#include "reports/test_report.h"
#include "verify/edit.h"

static const char patch[] =
	"diff --git \"a/\\303\\251\" \"b/\\303\\251\"\nold mode 100644\nnew mode 100755\n"
	"diff --git a/x b/y\nrename from x\nrename to y\n--- a/x\n+++ b/y\n@@ -1,2 +1,2 @@\n"
	" a\n-b\n+c\n\\ No newline\n"
	"diff --git a/z b/z\nnew file mode 100644\nindex 0..1\nGIT binary patch\nliteral 1\nIc\n\n"
	"--- ./g/it\t1970-01-01 0\n+++ ./g/it\n@@ -0,0 +1 @@\n+d\n-- \n2.39\n";

static const char *const reports[] = {
	"<testsuites><testsuite name='s'><testcase name='a' line='1'><failure message='m'>x"
	"</failure></testcase></testsuite></testsuites>",
	"# Subtest: s\n    not ok 1 - a \\# b # c\n      ---\n      d: e\n      ...\nnot ok 1 s\n1..1\n",
};

/* Tries the text cut short at each byte, and with each byte replaced by some that mean a lot. */
static void damage(const char *text, void (*check)(const struct buf *))
{
	static const char bytes[] = "\n\r \"\\/.-+@#<9";

	for (size_t at = 0; text[at]; at++) {
		auto_buf struct buf copy = { 0 };

		buf_add(&copy, text, at);
		check(&copy);
		buf_puts(&copy, text + at);
		for (size_t i = 0; i < sizeof(bytes); i++) {
			copy.data[at] = bytes[i];
			check(&copy);
		}
	}
}

static void check_patch(const struct buf *text)
{
	auto_edit struct edit edit = { 0 };
	struct error err;

	if (edit_from_fix(&(struct fix){ .patch = *text }, &edit, &err) < 0) {
		assert_contains("malformed_patch unsafe_path", err.code);
		return;
	}
	assert_true(edit.scripts.len > 0);
	for (size_t i = 0; i < edit.paths.len; i++) {
		assert_true(is_relative_path(edit.paths.items[i]));
		assert_null(strpbrk(edit.paths.items[i], "\r\n"));
	}
}

static void check_report(const struct buf *text)
{
	auto_test_report struct test_report report = { 0 };
	size_t failed = 0;

	test_report_add_file(&report, text);
	for (size_t i = 0; i < report.count; i++) {
		assert_non_null(report.tests[i].name);
		failed += report.tests[i].status == TEST_FAILED;
	}
	assert_int_equal(report.failure_count, failed);
}

TEST(a_damaged_patch_stays_in_the_tree)
{
	damage(patch, check_patch);
}

TEST(a_damaged_report_stays_consistent)
{
	for (size_t i = 0; i < COUNT(reports); i++)
		damage(reports[i], check_report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_damaged_patch_stays_in_the_tree),
		cmocka_unit_test(a_damaged_report_stays_consistent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
