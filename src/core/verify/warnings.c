#include "verify/warnings.h"

#include <fnmatch.h>

/* A pattern matches the name of a file, or of any directory above it. */
static const struct {
	const struct code *warning;
	const char *patterns;
} kinds[] = {
	{ &WARNING_TOUCHES_TESTS,
	  "[Tt]est [Tt]ests __tests__ __mocks__ __snapshots__ spec specs e2e testdata fixtures "
	  "test.* tests.* test[-_]* *[-_.]test.* *[-_.]tests.* *[-_.]spec.* *Test.* *Tests.* "
	  "conftest.py *.snap *.t *.bats" },
	{ &WARNING_TOUCHES_CONFIG,
	  ".github .gitattributes .gitmodules .cargo .mvn .yarn .*rc .*rc.* .*ignore .flake8 "
	  ".clang-* .golangci.* *.config.* *.lock *-lock.* npm-shrinkwrap.json package.json "
	  "pnpm-workspace.yaml tsconfig*.json pyproject.toml setup.py setup.cfg tox.ini pytest.ini "
	  "mypy.ini *ruff.toml noxfile.py conftest.py sitecustomize.py requirements*.txt "
	  "Cargo.toml build.rs go.mod go.sum pom.xml *.gradle *.gradle.kts gradlew mvnw Gemfile "
	  "Rakefile [Mm]akefile GNUmakefile *.mk CMakeLists.txt *.cmake meson.build configure "
	  "configure.ac Dockerfile" },
};

static bool matches(const char *path, const struct list *patterns)
{
	auto_list struct list names = { 0 };

	list_split(&names, path, "/");
	for (size_t i = 0; i < names.len; i++)
		for (size_t j = 0; j < patterns->len; j++)
			if (fnmatch(patterns->items[j], names.items[i], 0) == 0)
				return true;
	return false;
}

bool is_test_path(const char *path)
{
	auto_list struct list patterns = { 0 };

	list_split(&patterns, kinds[0].patterns, " ");
	return matches(path, &patterns);
}

void warnings_for_paths(const struct list *paths, struct list *warnings)
{
	for (size_t i = 0; i < COUNT(kinds); i++) {
		auto_list struct list patterns = { 0 };
		bool touched = false;

		list_split(&patterns, kinds[i].patterns, " ");
		for (size_t j = 0; j < paths->len && !touched; j++)
			touched = matches(paths->items[j], &patterns);
		if (touched)
			list_add(warnings, kinds[i].warning->name);
	}
}

bool may_drop_tests(const struct list *warnings)
{
	return list_has(warnings, WARNING_TOUCHES_TESTS.name) ||
	       list_has(warnings, WARNING_TOUCHES_CONFIG.name);
}
