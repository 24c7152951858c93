#include "runs/fix_source.h"

#include <strings.h>

#include "base/text.h"
#include "store/workspaces.h"

/* A workspace that is also the source would have its changes applied on top of themselves. */
static int drop_source_that_is_a_fix(struct db *db, struct request *request, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };
	const struct fix *own = NULL;
	bool all_workspaces = true;

	for (size_t i = 0; i < request->fixes.count; i++) {
		const struct fix *fix = &request->fixes.items[i];

		own = streq(fix->workspace, request->workspace) ? fix : own;
		all_workspaces &= fix->workspace != NULL;
	}
	if (!own || request->repo) /* request_check() refuses two sources */
		return 0;
	if (workspace_load(db, request->workspace, &workspace, err) < 0)
		return -1;
	if (!workspace.repo_name)
		return error_set(
			err, ERR_INVALID_REQUEST,
			"the fix '%.64s' is the source itself, which has no commit to be compared with; run its tasks without 'fixes', or make the source a workspace that lacks the fix",
			own->id);
	if (!all_workspaces)
		return error_set(
			err, ERR_INVALID_REQUEST,
			"the fix '%.64s' is the source itself, so it would be applied twice; leave out 'workspace' to try every fix at its commit, or leave out that fix",
			own->id);
	/* A repository's default is Actions, which the caller did not choose. */
	if (!request->provider)
		request->provider = xstrdup(request_provider(request));
	free_pointer(&request->workspace);
	return 0;
}

/* `named_repo` and `named_ref` say which of the two came from the caller. */
static int take_source(const struct fix *fix, const struct workspace *workspace, bool named_repo,
		       bool named_ref, struct request *request, struct error *err)
{
	if (!request->repo)
		request->repo = xstrdup(workspace->repo_name);
	if (!request->ref)
		request->ref = xstrdup(workspace->commit);
	if (strcasecmp(request->repo, workspace->repo_name) != 0)
		return error_set(
			err, ERR_INVALID_REQUEST,
			"the fix '%.64s' is a workspace of '%s', but %s '%.200s'; verify it by itself, or give both 'repo' and 'ref' to try it there",
			fix->id, workspace->repo_name,
			named_repo ? "'repo' is" : "an earlier one is of", request->repo);
	if (!named_ref && !streq(request->ref, workspace->commit))
		return error_set(
			err, ERR_INVALID_REQUEST,
			"the fix '%.64s' is a workspace at commit %.12s, but an earlier one is at %.12s; verify each by itself, or give 'ref' to try all at one commit",
			fix->id, workspace->commit, request->ref);
	return 0;
}

int fix_source_choose(struct db *db, struct request *request, struct error *err)
{
	bool named_repo = request->repo, named_ref = request->ref;

	if (drop_source_that_is_a_fix(db, request, err) < 0)
		return -1;
	if (request->workspace || (named_repo && named_ref))
		return 0;
	for (size_t i = 0; i < request->fixes.count; i++) {
		auto_workspace struct workspace workspace = { 0 };
		const struct fix *fix = &request->fixes.items[i];

		if (fix->workspace && workspace_load(db, fix->workspace, &workspace, err) < 0)
			return -1;
		if (workspace.repo_name &&
		    take_source(fix, &workspace, named_repo, named_ref, request, err) < 0)
			return -1;
	}
	return 0;
}
