#include "init/ci.h"
#include "init/files.h"
#include "init/survey.h"

/* The checks that `go test` makes by itself. */
#define TEST_VET "-atomic -bools -buildtag -errorsas -ifaceassert -nilfunc -printf -stringintconv "

#define OTHER_LINTERS "golangci-lint staticcheck"

void survey_go(struct draft *draft)
{
	bool is_module = files_has(draft, "go.mod");
	const char *packages = is_module ? "./..." : "$(go list -m -f '{{.Dir}}/...')";
	bool other_linters = ci_runs(draft, OTHER_LINTERS, NULL);
	bool vets = !ci_is_known(draft) || other_linters || ci_runs(draft, "go", "vet");
	const char *build = NULL;
	struct task *test;

	if (!is_module && !files_has(draft, "go.work"))
		return;
	draft_begin(draft, "go", "**/go.mod **/go.sum go.work go.work.sum");
	list_add(&draft->install, "go mod download");
	if (is_module)
		build = draft_task(draft, "build", NULL, "go build ./...")->name;
	draft_task(draft, "lint", build, "go vet %s%s", vets ? "" : TEST_VET, packages);
	if (ci_runs(draft, "gofmt", NULL) || ci_runs(draft, "go", "fmt"))
		draft_task(draft, "format", NULL, "gofmt -d .\ntest -z \"$(gofmt -l .)\"");
	/* With vet on, one finding would keep a package's tests from running. */
	test = draft_task(draft, "test", build, "go test -json -count=1 -vet=off %s%s 2>&1",
			  ci_runs(draft, "go", "-race") ? "-race " : "", packages);
	draft_report(draft, test, REPORT_IN_OUTPUT, files_search(draft, "*_test.go", NULL));
	if (other_linters)
		draft_note(
			draft,
			"CI runs golangci-lint or staticcheck, which was left out, as runners lack both; install it in `install`, and add a task.");
	if (is_module && files_search(draft, "*/go.mod", NULL))
		draft_note(draft,
			   "The tasks leave out other modules, such as %s; add tasks with a `dir`.",
			   files_search(draft, "*/go.mod", NULL));
}
