/* The kinds of project that take few words, and the order of them all. */
#include <string.h>

#include "base/text.h"
#include "cli/service/draft.h"

/* Not "build": a working copy may have one of those, configured for another path. */
#define CMAKE_DIR "build-ranproof"

static void survey_cargo(struct draft *draft)
{
	const char *build;

	if (!draft_has(draft, "Cargo.toml"))
		return;
	draft_begin(draft, "cargo", "**/Cargo.toml Cargo.lock .cargo");
	list_addf(&draft->install, "cargo fetch%s",
		  draft_has(draft, "Cargo.lock") ? " --locked" : "");
	build = draft_task(draft, "build", NULL, "cargo build --offline --workspace --all-targets")
			->name;
	draft_task(draft, "test", build, "cargo test --offline --workspace --no-fail-fast");
}

static void survey_go(struct draft *draft)
{
	const char *build;

	if (!draft_has(draft, "go.mod") && !draft_has(draft, "go.work"))
		return;
	draft_begin(draft, "go", "**/go.mod **/go.sum go.work go.work.sum");
	list_add(&draft->install, "go mod download");
	if (!draft_has(draft, "go.mod")) {
		draft_task(draft, "test", NULL, "go test $(go list -m -f '{{.Dir}}/...')");
		return;
	}
	build = draft_task(draft, "build", NULL, "go build ./...")->name;
	draft_task(draft, "lint", build, "go vet ./...");
	draft_task(draft, "test", build, "go test ./...");
}

/*
 * Maven fetches part of its test runner only once it has tests to run, so `dependency:go-offline`
 * is not enough. Asking for a test that does not exist fetches everything and runs nothing.
 */
static void survey_maven(struct draft *draft)
{
	const char *mvn = draft_has(draft, "mvnw") ? "sh mvnw" : "mvn";

	if (!draft_has(draft, "pom.xml"))
		return;
	draft_begin(draft, "maven", "**/pom.xml .mvn");
	list_addf(&draft->install,
		  "%s -B -q test '-Dtest=*#fetchButRunNothing' \\\n"
		  "  -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false",
		  mvn);
	list_add(&draft_task(draft, "test", NULL, "%s -B --offline --fail-at-end test", mvn)
			  ->reports,
		 "**/target/surefire-reports/TEST-*.xml");
}

static void survey_cmake(struct draft *draft)
{
	static const char configure[] = "cmake -S . -B " CMAKE_DIR;
	bool downloads = draft_finds(draft, "CMakeLists.txt", "FetchContent|CPMAddPackage");
	struct task *test;
	const char *build;

	if (!draft_has(draft, "CMakeLists.txt"))
		return;
	draft_begin(draft, "cmake", downloads ? "**/CMakeLists.txt **/*.cmake" : "");
	if (downloads)
		list_add(&draft->install, configure);
	build = draft_task(draft, "build", NULL,
			   "%s%s\ncmake --build " CMAKE_DIR " --parallel \"$(nproc)\"", configure,
			   downloads ? " -DFETCHCONTENT_UPDATES_DISCONNECTED=ON" : "")
			->name;
	if (!draft_finds(draft, "CMakeLists.txt", "enable_testing|ENABLE_TESTING|\\( *CTest *\\)"))
		return;
	test = draft_task(draft, "test", build,
			  "ctest --test-dir " CMAKE_DIR
			  " --output-on-failure --no-tests=error --output-junit junit.xml");
	list_add(&test->reports, CMAKE_DIR "/junit.xml");
}

static bool has_target(const struct draft *draft, const char *makefile, const char *target)
{
	auto_free char *rule = xasprintf("^([^#=:\t]* )?%s( [^#=:]*)?::?([^=:]|$)", target);

	return draft_finds(draft, makefile, rule);
}

static void survey_make(struct draft *draft)
{
	static const char *const names[] = { "GNUmakefile", "makefile", "Makefile" };
	const char *makefile = NULL, *build;

	for (size_t i = 0; !makefile && i < COUNT(names); i++)
		makefile = draft_has(draft, names[i]) ? names[i] : NULL;
	if (!makefile)
		return;
	draft_begin(draft, "make", "");
	build = draft_task(draft, "build", NULL, "make")->name;
	if (has_target(draft, makefile, "lint"))
		draft_task(draft, "lint", NULL, "make lint");
	if (has_target(draft, makefile, "test"))
		draft_task(draft, "test", build, "make test");
	else if (has_target(draft, makefile, "check"))
		draft_task(draft, "test", build, "make check");
}

void survey_all(struct draft *draft)
{
	survey_node(draft);
	survey_python(draft);
	survey_cargo(draft);
	survey_go(draft);
	survey_maven(draft);
	survey_cmake(draft);
	/* Beside any of those, a makefile is only a shorter way to run it. */
	if (!draft->kinds.len)
		survey_make(draft);
}
