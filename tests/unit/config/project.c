#include "unit.h"

#include "config/repository.h"
#include "job/plan.h"

static int parse(const char *yaml, struct project *project, struct error *err)
{
	auto_buf struct buf text = { 0 };

	buf_puts(&text, yaml);
	return project_parse("f.yml", &text, project, err);
}

TEST(the_same_file_can_be_saved_in_many_ways)
{
	static const char *const rows[] = {
		"tasks:\n  test: {run: make, timeout: 10m, memory: 512M}\npull_request: [test]\n",
		"\xef\xbb\xbftasks:\r\n  test:\r\n    run: make\r\n    timeout: 600s\r\n    memory: 512MiB\r\npull_request: test",
		"---\n# note\npull_request:\n- test\ntasks: {test: {run: 'make', timeout: \"10 min\", memory: '536870912'}}\n---\n",
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_project struct project project = { 0 };
		struct error err;

		assert_ok(parse(rows[i], &project, &err));
		assert_string_equal(project.tasks[0].run, "make");
		assert_int_equal(project.tasks[0].timeout_ms, 600000);
		assert_int_equal(project.tasks[0].memory_bytes, 512 << 20);
		assert_string_equal(project.pull_request.items[0], "test");
	}
}

TEST(a_mistake_is_reported_with_its_line)
{
	static const char *const rows[][2] = {
		{ "task:\n  a: b\n", "f.yml:1: unknown key 'task'; did you mean 'tasks'?" },
		{ "tasks:\n  a:\n    run: b\n    need: [a]\n",
		  "f.yml:4: unknown key 'tasks.a.need'; did you mean 'needs'?" },
		{ "tasks:\n\ta: b\n",
		  "f.yml:2: found character that cannot start any token; indent with spaces" },
		{ "tasks:\n  a: b\n  a: c\n", "f.yml:3: 'a' appears twice in 'tasks'" },
		{ "tasks:\n  a: {run: b, timeout: 10}\n",
		  "f.yml:2: 'tasks.a.timeout' must be a duration with its unit" },
		{ "tasks:\n  a: {run: b, memory: 512}\n",
		  "f.yml:2: 'tasks.a.memory' is under 1 MiB" },
		{ "tasks:\n  a: {run: b, allow_hosts: [*]}\n", "starts with * in quotes" },
		{ "tasks:\n  a: {run: b, allow_hosts: ['https://a.example']}\n", "is not HOST" },
		{ "tasks:\n  a: {run: b, dir: ../c}\n", "is not a path inside the repository" },
		{ "tasks:\n  a: ! grep -q x y\n", "f.yml:2: YAML drops a leading '!'" },
		{ "tasks:\n  a:\n", "f.yml:2: 'tasks.a' has no command" },
		{ "tasks:\n  a: {run: [b, c]}\n", "'tasks.a.run' must be text" },
		{ "tasks: [a]\n", "'tasks' must be a mapping" },
		{ "tasks:\n  build: a\n  b: {run: c, needs: biuld}\n",
		  "f.yml:3: 'tasks.b.needs': there is no task 'biuld'; did you mean" },
		{ "tasks:\n  a: {run: c, needs: b}\n  b: {run: c, needs: a}\n", "needs itself" },
		{ "pull_request: [tests]\ntasks: {test: a}\n",
		  "f.yml:1: 'pull_request': there is no task 'tests'" },
		{ "apt: [--reinstall]\n", "is not the name of a package" },
		{ "apt: [git-]\n", "is not the name of a package" },
		{ "tools: {node: 'lts/*'}\n", "is not a tool with a version" },
		{ "tasks: {a: b}\n---\npull_request: [a]\n", "f.yml:3: a second document" },
		{ "apt: [[[[[[[[[[[[[[[[[[[[a]]]]]]]]]]]]]]]]]]]]\n", "nested too deeply" },
		{ "# one\n# caf\xe9\n", "save the file as UTF-8" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_project struct project project = { 0 };
		struct error err;

		assert_int_equal(parse(rows[i][0], &project, &err), -1);
		assert_string_equal(err.code, "invalid_config");
		assert_contains(err.message, rows[i][1]);
	}
}

TEST(a_version_is_not_read_as_a_number)
{
	auto_project struct project project = { 0 };
	struct error err;

	assert_ok(parse("tools: {python: 3.10}", &project, &err));
	assert_string_equal(project.tools.items[0], "python=3.10");
}

/* The encoded job for the task "test", under the operator's `egress`. */
static char *plan_test(const char *yaml, const char *egress)
{
	auto_project struct project project = { 0 };
	auto_request struct request request = { 0 };
	auto_job struct job job = { 0 };
	struct policy policy = { { .step_timeout = 9, .processes = 9, .stream_output = 9 } };
	struct buf text = { 0 };
	struct error err;

	assert_ok(parse(yaml, &project, &err));
	list_add(&request.tasks, "test");
	list_split(&policy.egress, egress, " ");
	if (plan_job(&(struct plan){ "run_1", &request, &project, &policy }, &job, &err) == 0)
		job_encode(&job, &text);
	else
		buf_puts(&text, err.code);
	list_release(&policy.egress);
	return buf_steal(&text);
}

TEST(hosts_are_capped_by_the_operator)
{
	static const char *const rows[][3] = {
		{ "'*'", "a.example *.b.example",
		  "\nallow-host a.example\nallow-host *.b.example\nend" },
		{ "x.b.example", "*.b.example", "\nmax-output 9\nallow-host x.b.example\nend" },
		{ "'*'", "", "\nmax-output 9\nend" },
		{ "c.example", "a.example", "host_not_allowed" },
		{ "'m.test:81'", "* m.test:81 other.test",
		  "id run_1\nprivate-host m.test:81\nstep test" },
		{ "'m.test:81'", "*", "id run_1\nstep test" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_free char *yaml =
			xasprintf("tasks: {test: {run: a, allow_hosts: [%s]}}", rows[i][0]);
		auto_free char *job = plan_test(yaml, rows[i][1]);

		assert_contains(job, rows[i][2]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_same_file_can_be_saved_in_many_ways),
		cmocka_unit_test(a_mistake_is_reported_with_its_line),
		cmocka_unit_test(a_version_is_not_read_as_a_number),
		cmocka_unit_test(hosts_are_capped_by_the_operator),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
