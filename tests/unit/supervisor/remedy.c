#include "unit.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/io.h"
#include "supervisor/remedy.h"
#include "supervisor/walk.h"

#define APPARMOR "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

/* The refusal on a machine that has just this file. */
static struct error refusal_with(const char *code, const char *file, const char *text)
{
	char root[] = "/tmp/ranproof-remedy-XXXXXX";
	auto_free char *path = xasprintf("%s%s", mkdtemp(root), file);
	auto_free char *dir = xstrndup(path, (size_t)(strrchr(path, '/') - path));
	struct error err;

	assert_ok(make_directories(dir, 0700, &err));
	assert_ok(write_file(path, text, strlen(text), 0600, &err));
	error_fill(&err, code_from_text(code), 0, "cause");
	remedy_append(&err, root);
	assert_true(walk_remove(AT_FDCWD, root));
	assert_string_equal(err.code, code);
	return err;
}

TEST(each_obstacle_has_its_own_command)
{
	static const char *const cases[][4] = {
		{ "no_namespaces", APPARMOR, "1\n", "apparmor_restrict_unprivileged_userns=0`" },
		{ "no_namespaces", APPARMOR, "0\n", "Linux 5.14 or later" },
		{ "no_namespaces", "/proc/sys/user/max_user_namespaces", "0\n",
		  "namespaces=15000`" },
		{ "no_namespaces", "/proc/sys/kernel/unprivileged_userns_clone", "0\n",
		  "clone=1`" },
		{ "no_namespaces", "/.dockerenv", "", "`docker run --privileged`" },
		{ "no_cgroup", "/.dockerenv", "", "`docker run --privileged`" },
		{ "no_cgroup", APPARMOR, "1\n", "--scope -p Delegate=yes`" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct error err = refusal_with(cases[i][0], cases[i][1], cases[i][2]);

		assert_memory_equal(err.message, "cause: ", strlen("cause: "));
		assert_contains(err.message, cases[i][3]);
	}
}

TEST(other_errors_are_left_alone)
{
	struct error err = refusal_with("system", APPARMOR, "1\n");

	assert_string_equal(err.message, "cause");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_obstacle_has_its_own_command),
		cmocka_unit_test(other_errors_are_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
