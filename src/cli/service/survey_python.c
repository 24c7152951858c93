/*
 * Python projects. Runners have no pytest, uv or Poetry, and the system's packages are read-only,
 * so everything goes into virtual environments in the home directory.
 */
#include "cli/service/draft.h"

#define ACTIVATE ". \"$HOME/venv/bin/activate\""
#define REPORT "pytest.xml"

static const char *const requirements[] = {
	"requirements.txt",      "requirements-dev.txt",   "requirements_dev.txt",
	"dev-requirements.txt",  "requirements-test.txt",  "requirements_test.txt",
	"test-requirements.txt", "tests/requirements.txt",
};

/* The usual names for what the tests need, as an extra or as a dependency group. */
static const char *const test_sets[] = { "test", "tests", "testing", "dev" };

/* A pyproject.toml may hold only the settings of a linter. */
static bool is_package(const struct draft *draft)
{
	return draft_has(draft, "setup.py") ||
	       draft_finds(draft, "pyproject.toml", "^\\[(project|build-system|tool\\.poetry)]");
}

static bool is_python(const struct draft *draft)
{
	for (size_t i = 0; i < COUNT(requirements); i++)
		if (draft_has(draft, requirements[i]))
			return true;
	return is_package(draft) || draft_has(draft, "pytest.ini") ||
	       draft_has(draft, "conftest.py") ||
	       draft_finds(draft, "pyproject.toml", "^\\[tool\\.pytest");
}

/* The first of the usual names that a table of pyproject.toml has as a key, or NULL. */
static const char *find_test_set(const struct draft *draft, const char *table)
{
	for (size_t i = 0; i < COUNT(test_sets); i++) {
		auto_free char *pattern =
			xasprintf("^\\[%s].*\n(([^[].*)?\n)*\"?%s\"? *=", table, test_sets[i]);

		if (draft_finds(draft, "pyproject.toml", pattern))
			return test_sets[i];
	}
	return NULL;
}

/* In an environment of its own, so that its dependencies cannot clash with the project's. */
static void add_manager(struct draft *draft, const char *name, const char *arguments)
{
	list_addf(&draft->install,
		  "python3 -m venv \"$HOME/%s\"\n\"$HOME/%s/bin/pip\" install %s\n"
		  "\"$HOME/%s/bin/%s\" %s",
		  name, name, name, name, name, arguments);
}

static void add_uv(struct draft *draft, const char *extra)
{
	auto_free char *sync = xasprintf("sync --active --locked%s%s", extra ? " --extra " : "",
					 extra ? extra : "");

	add_manager(draft, "uv", sync);
	list_add(&draft->install, "\"$HOME/uv/bin/uv\" pip install pytest");
}

static void add_poetry(struct draft *draft)
{
	add_manager(draft, "poetry", "install");
	list_add(&draft->install, "pip install pytest");
}

static void add_pip(struct draft *draft, const char *extra)
{
	const char *group = find_test_set(draft, "dependency-groups");
	auto_buf struct buf line = { 0 };

	if (group)
		list_add(&draft->install, "pip install 'pip>=25.1'");
	buf_puts(&line, "pip install pytest");
	for (size_t i = 0; i < COUNT(requirements); i++)
		if (draft_has(draft, requirements[i]))
			buf_printf(&line, " -r %s", requirements[i]);
	if (group)
		buf_printf(&line, " --group %s", group);
	/* Editable, so that the tests see a fix without another install. */
	if (is_package(draft))
		buf_printf(&line, extra ? " -e '.[%s]'" : " -e .", extra);
	list_add(&draft->install, buf_text(&line));
}

void survey_python(struct draft *draft)
{
	const char *extra = find_test_set(draft, "project\\.optional-dependencies");
	struct task *test;

	if (!is_python(draft))
		return;
	draft_begin(draft, "python",
		    "**/pyproject.toml setup.py setup.cfg **/*requirements*.txt requirements "
		    "uv.lock poetry.lock");
	/* Installing a package also compiles its extensions. */
	if (is_package(draft))
		list_split(&draft->inputs, "**/*.[ch] **/*.[ch]pp **/*.cc **/*.pyx **/*.rs", " ");
	draft_pin(draft, "python", ".python-version", 2);
	list_add(&draft->install, "python3 -m venv \"$HOME/venv\"\n" ACTIVATE);
	if (draft_has(draft, "uv.lock"))
		add_uv(draft, extra);
	else if (draft_has(draft, "poetry.lock"))
		add_poetry(draft);
	else
		add_pip(draft, extra);
	test = draft_task(draft, "test", NULL, ACTIVATE "\npython -m pytest --junitxml=" REPORT);
	list_add(&test->reports, REPORT);
}
