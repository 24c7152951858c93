#include "unit.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io.h"
#include "supervisor/jail.h"

static void put(const char *dir, const char *name, const char *text)
{
	auto_free char *path = xasprintf("%s/%s", dir, name);
	struct error err;

	assert_int_equal(text ? write_file(path, text, strlen(text), 0600, &err) : unlink(path), 0);
}

TEST(counters_that_have_vanished_prove_nothing)
{
	char dir[] = P_tmpdir "/ranproof-XXXXXX";
	struct jail jail = { .cgroup = { .version = 2, .paths = { mkdtemp(dir), dir } } };

	put(dir, "cgroup.procs", "");
	put(dir, "memory.events", "oom 0\noom_kill 0\n");
	assert_int_equal(jail_oom_killed(&jail, true), 0);
	put(dir, "memory.events", "oom 1\noom_kill 1\n");
	assert_int_equal(jail_oom_killed(&jail, true), 1);
	put(dir, "memory.events", NULL);
	put(dir, "cgroup.procs", NULL);
	assert_int_equal(rmdir(dir), 0);
	assert_int_equal(jail_oom_killed(&jail, true), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counters_that_have_vanished_prove_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
