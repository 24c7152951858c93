#include "init/ci.h"
#include "init/files.h"
#include "init/survey.h"

void survey_maven(struct draft *draft)
{
	const char *mvn = files_has(draft, "mvnw") ? "sh mvnw" : "mvn";
	struct task *test;

	if (!files_has(draft, "pom.xml"))
		return;
	draft_begin(draft, "maven", "");
	/*
	 * Maven fetches part of its test runner only once it has tests to run, so
	 * `dependency:go-offline` is not enough. Asking for a test that does not exist fetches
	 * everything and runs nothing.
	 */
	list_addf(&draft->install,
		  "%s -B -q test '-Dtest=*#fetchButRunNothing' \\\n"
		  "  -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false",
		  mvn);
	draft_install_builds(draft, "Maven compiles before it fetches its test runner");
	test = draft_task(draft, "test", NULL, "%s -B --offline --fail-at-end test", mvn);
	draft_report(draft, test, "**/target/surefire-reports/TEST-*.xml",
		     files_search(draft, "*src/test/* *Test*.java", NULL));
	if (ci_runs(draft, "mvn mvnw", "verify install"))
		draft_note(
			draft,
			"CI takes Maven past `test`. The task '%s' stops there, so it packages nothing and runs no integration tests.",
			test->name);
}
