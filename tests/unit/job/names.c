#include "unit.h"

#include "job/glob.h"
#include "job/names.h"

TEST(names_cannot_reach_outside_their_place)
{
	static const char *const repos[] = { "a",    "a/",    "/b",    "a/b/c", "a/..",
					     "../b", "a/b?c", "a/b c", "a/%2e" };
	static const char *const refs[] = { "",    "-x",   "a..b", "a/./b", "a b",
					    "a?b", "a\nb", "a:b",  "/a",    "a/" };

	assert_true(is_repo_name("a-1/b_c.js") && is_ref_name("refs/pull/7/head") &&
		    is_ref_name("fix#1+é"));
	for (size_t i = 0; i < COUNT(repos); i++)
		assert_false(is_repo_name(repos[i]));
	for (size_t i = 0; i < COUNT(refs); i++)
		assert_false(is_ref_name(refs[i]));
	assert_true(is_relative_path("a/..b") && is_task_name("test:unit"));
	assert_false(is_relative_path("a/../..") || is_relative_path("/a") ||
		     is_task_name("@checkout"));
}

TEST(globs_match_by_whole_names)
{
	static const struct {
		const char *pattern, *path;
		bool matches;
	} rows[] = {
		{ "src/**/*.c", "src/a.c", true },  { "src/**/*.c", "src/a/b/c.c", true },
		{ "src/**/*.c", "src/a.h", false }, { "*.c", "src/a.c", false },
		{ "**.c", "src/a.c", true },        { "./docs/", "docs/a/b", true },
		{ "docs", "docs2/a", false },       { "docs/**", "docs/.hidden", true },
		{ "**/a/b", "a/a/a/b", true },
	};

	for (size_t i = 0; i < COUNT(rows); i++)
		assert_int_equal(glob_match(rows[i].pattern, rows[i].path), rows[i].matches);
}

TEST(a_list_of_only_exceptions_selects_the_rest)
{
	auto_list struct list patterns = { 0 }, paths = { 0 };

	list_add(&patterns, "!docs");
	list_add(&paths, "docs/a.md");
	assert_false(glob_selects(&patterns, &paths));
	list_add(&paths, "a.c");
	assert_true(glob_selects(&patterns, &paths));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_cannot_reach_outside_their_place),
		cmocka_unit_test(globs_match_by_whole_names),
		cmocka_unit_test(a_list_of_only_exceptions_selects_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
