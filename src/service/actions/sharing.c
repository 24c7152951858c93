#include "actions/sharing.h"

#include <inttypes.h>

#include "base/text.h"
#include "github/rest.h"
#include "http/url.h"
#include "store/warm_runners.h"

/* GitHub's own branches, which hold pull requests that have yet to be merged. */
#define MERGE_QUEUE "gh-readonly-queue/"

/* This and is_merged() say no if GitHub does not answer, which costs only a new workflow run. */
static bool is_tip(const struct repo *repo, const char *commit)
{
	auto_free char *path = xasprintf("/commits/%s/branches-where-head", commit);
	auto_json json_t *branches = NULL;
	struct error ignored;
	const json_t *branch;
	size_t i;

	if (rest_get(repo, path, &branches, &ignored) < 0)
		return false;
	json_array_foreach(branches, i, branch) {
		const char *name = json_text_at(branch, "name");

		if (name && !after_prefix(name, MERGE_QUEUE))
			return true;
	}
	return false;
}

/* Asks for the second page, because the first would list every file that differs. */
static bool is_merged(const struct repo *repo, const char *commit)
{
	auto_free char *branch = url_encode(repo->default_branch, "/");
	auto_free char *path = xasprintf("/compare/%s...%s?per_page=1&page=2", branch, commit);
	auto_json json_t *comparison = NULL;
	struct error ignored;

	return rest_get(repo, path, &comparison, &ignored) == 0 &&
	       streq(json_text_at(comparison, "status"), "behind");
}

/* The kind is what one job leaves for the next: its packages, and the depth of the git history. */
int sharing_kind(struct db *db, const struct repo *repo, const struct job *job, char **kind,
		 struct error *err)
{
	auto_free char *packages = list_join(&job->apt, " ");
	int known = warm_runner_has_shared(db, repo->id, job->commit, err);

	if (known < 0)
		return -1;
	if (known || is_tip(repo, job->commit) || is_merged(repo, job->commit))
		*kind = xasprintf("%" PRId64 " %s", job->depth, packages);
	return 0;
}
