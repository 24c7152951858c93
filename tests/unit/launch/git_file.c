/* Values in git's configuration files. */
#include "unit.h"

#include "launch/git_file.h"

static void assert_values(const char *text, const char *section, const char *key,
			  const char *wanted)
{
	auto_list struct list values = { 0 };
	auto_free char *joined = NULL;

	git_config_values(text, section, key, &values);
	joined = list_join(&values, "|");
	assert_string_equal(joined, wanted);
}

TEST(reads_values_as_git_does)
{
	static const char *const cases[][2] = {
		{ "[core]\n\tworktree = ../a b \n", "../a b" },
		{ "\xef\xbb\xbf[Core]\r\nWorkTree=a\r\nworktree = b", "a|b" },
		{ "[core] worktree = a ; comment\n", "a" },
		{ "[core]\nworktree = \"a#b \" # comment\n", "a#b " },
		{ "[core]\nworktree = a\\\\b\\\"\\t\\\nc\n", "a\\b\"\tc" },
		{ "[core]\n# worktree = a\nworktrees = b\nworktree\n", "" },
		{ "[core \"x\"]\nworktree = a\n[corex]\nworktree = b\n", "" },
		{ "[core]\neditor = a\\\nworktree = b\n", "" },
		{ "[core]\nworktree = \"a\\", "a\\" },
		{ "[core", "" },
		{ "[\"\\", "" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		assert_values(cases[i][0], "core", "worktree", cases[i][1]);
}

TEST(reads_every_subsection)
{
	assert_values(
		"[submodule \"a]\\\"\"] path = a\n[other]\npath = x\n[submodule \"b\"]\npath = b\n",
		"submodule ", "path", "a|b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_values_as_git_does),
		cmocka_unit_test(reads_every_subsection),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
