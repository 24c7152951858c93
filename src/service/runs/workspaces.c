/* A workspace's life, from its making to the removal of its files. */
#include "runs/workspaces.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "github/repo.h"
#include "job/names.h"
#include "job/view.h"
#include "runs/access.h"
#include "runs/admit.h"
#include "runs/control.h"
#include "runs/workspace_runner.h"

#define MAX_DIFF ((int64_t)32 << 20)
#define CANCEL_POLL 100

/* A runner that has been away for this many tries is then asked hourly, until it is back. */
#define QUICK_TRIES 10

/* Borrowed from the request. Any may be NULL. */
struct workspace_request {
	const char *repo, *ref, *config;
};

static const struct limits *limits_of(const struct service *service)
{
	return &service->config->policy.limits;
}

static int read_request(const json_t *request, struct workspace_request *asked, struct error *err)
{
	static const char *const keys[] = { "repo", "ref", "config" };
	const char **members[] = { &asked->repo, &asked->ref, &asked->config }, *key;
	json_t *value;

	if (!json_is_object(request))
		return error_set(err, ERR_INVALID_REQUEST, "the request must be a JSON object");
	json_object_foreach((json_t *)request, key, value) {
		int index = name_index(key, keys, COUNT(keys));
		const char *text = json_string_value(value);

		if (index < 0)
			return error_set(
				err, ERR_UNKNOWN_FIELD,
				"unknown field '%.64s'; a workspace takes 'repo' and 'ref', or 'config'",
				key);
		if (!json_is_null(value) && (!text || strlen(text) != json_string_length(value)))
			return error_set(err, ERR_INVALID_REQUEST,
					 "'%s' must be a string without NUL", key);
		*members[index] = text;
	}
	return 0;
}

static int check_request(const struct service *service, const struct token *token,
			 const struct workspace_request *asked, struct error *err)
{
	if (asked->repo && !is_repo_name(asked->repo))
		return error_set(err, ERR_INVALID_REQUEST, "'%.200s' is not OWNER/NAME",
				 asked->repo);
	if (asked->ref && !asked->repo)
		return error_set(err, ERR_INVALID_REQUEST, "'ref' needs 'repo'");
	if (asked->ref && !is_ref_name(asked->ref))
		return error_set(err, ERR_INVALID_REQUEST,
				 "'%.200s' is not a branch, tag or commit", asked->ref);
	if (asked->config && asked->repo)
		return error_set(
			err, ERR_INVALID_REQUEST,
			"a repository's tasks are its own; give 'repo' or 'config', not both");
	if (asked->config && !access_may_exec(token))
		return error_set(
			err, ERR_FORBIDDEN,
			"uploading a directory with its tasks ('config') takes the scope 'exec'");
	if (asked->config && (int64_t)strlen(asked->config) > limits_of(service)->yaml_size)
		return error_set(err, ERR_LIMIT_EXCEEDED,
				 "'config' is over the limit of %s (limits.yaml_size)",
				 size_text(limits_of(service)->yaml_size).text);
	return asked->repo ? access_check_repo(token, asked->repo, err) : 0;
}

static int check_count(const struct service *service, const char *owner, struct error *err)
{
	auto_list struct list ids = { 0 };

	if (workspace_ids(service->db, owner, &ids, err) < 0)
		return -1;
	if ((int64_t)ids.len >= limits_of(service)->workspaces)
		return error_set(err, ERR_TOO_MANY_WORKSPACES,
				 "the token has its limit of %" PRId64
				 " workspaces (limits.workspaces); delete one",
				 limits_of(service)->workspaces);
	return 0;
}

/*
 * A workspace's work is added before the workspace is stored, and removes its files once it is not
 * stored. So until `spared_until`, that work takes a missing workspace to be still in the making.
 */
static char *write_payload(const char *runner, int64_t spared_until)
{
	auto_json json_t *json = json_object();

	json_put_text(json, "runner", runner);
	json_put_number(json, "spared_until", spared_until);
	return json_text(json);
}

/*
 * A service that starts makes all work due, and so would remove the files of a workspace that
 * another replica is still making. Without replicas, nothing can be in the making at that moment.
 */
static int64_t creation_deadline(const struct service *service)
{
	return db_node(service->db) ? now_ms() + DAY : 0;
}

static int end_creation(const struct service *service, const struct workspace *workspace,
			struct error *err)
{
	auto_free char *payload = write_payload(workspace->runner, 0);

	return workspace_set_payload(service->db, workspace->id, payload, err);
}

/* The work is added first, so that the files are removed even if we crash before storing it. */
static int place_on_runner(struct service *service, struct workspace *workspace, struct error *err)
{
	const char *runner;
	auto_close int connection = fleet_connect_any(service->fleet, &runner, err);
	auto_free char *payload = write_payload(runner, creation_deadline(service));

	if (connection < 0 ||
	    service_add_work(service, WORKSPACE_WORK, workspace->id, NULL, payload, DAY, err) < 0)
		return -1;
	workspace->runner = xstrdup(runner);
	return workspace_make_dir(service, workspace, connection, err);
}

static int make_files(struct service *service, struct workspace *workspace, const char *ref,
		      struct error *err)
{
	auto_repo struct repo repo = { 0 };
	auto_project struct project project = { 0 };

	if (admit_open_workspace(service, workspace, &repo, &project, err) < 0 ||
	    (repo.name && repo_resolve(&repo, ref, &workspace->commit, err) < 0) ||
	    place_on_runner(service, workspace, err) < 0)
		return -1;
	if (!repo.name)
		return 0;
	workspace->repo = repo_save(&repo);
	return workspace_check_out(service, workspace, &project, err);
}

static int store_workspace(const struct service *service, struct workspace *workspace,
			   struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	workspace->created_ms = workspace->used_ms = now_ms();
	if (transaction_begin(&transaction, service->db, DURABLE, err) < 0 ||
	    check_count(service, workspace->owner, err) < 0 ||
	    workspace_insert(service->db, workspace, err) < 0 ||
	    end_creation(service, workspace, err) < 0)
		return -1;
	return transaction_commit(&transaction, err);
}

static json_t *view_workspace(const struct service *service, const struct workspace *workspace)
{
	int64_t expires_ms = workspace->used_ms + limits_of(service)->workspace_idle;
	char text[TIMESTAMP_SIZE];
	json_t *json = json_object();

	json_put_text(json, "id", workspace->id);
	json_put_text(json, "repo", workspace->repo_name);
	json_put_text(json, "commit", workspace->commit);
	json_put_text(json, "created_at", format_timestamp(workspace->created_ms, text));
	json_put_text(json, "used_at", format_timestamp(workspace->used_ms, text));
	json_put_text(json, "expires_at", format_timestamp(expires_ms, text));
	return json;
}

int workspace_create(struct service *service, const struct token *token, const json_t *request,
		     json_t **json, struct error *err)
{
	auto_workspace struct workspace workspace = { id_new("ws_"), xstrdup(token->id) };
	struct workspace_request asked = { 0 };
	struct error ignored;
	bool made;

	if (access_check_tasks(token, err) < 0 || read_request(request, &asked, err) < 0 ||
	    check_request(service, token, &asked, err) < 0 ||
	    service_check_runner_shared(service, "workspaces", err) < 0 ||
	    check_count(service, token->id, err) < 0)
		return -1;
	workspace.repo_name = xstrdup(asked.repo);
	workspace.config = xstrdup(asked.config);
	made = make_files(service, &workspace, asked.ref, err) == 0 &&
	       store_workspace(service, &workspace, err) == 0;
	if (!made)
		end_creation(service, &workspace, &ignored);
	workers_wake(service->workers, workspace.id);
	if (!made)
		return -1;
	log_info("workspace made", "workspace", workspace.id, "owner", token->id, "repo",
		 asked.repo, "runner", workspace.runner);
	*json = view_workspace(service, &workspace);
	return 0;
}

int workspace_describe(struct service *service, const struct token *token, const char *id,
		       json_t **json, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };

	if (access_load_workspace(service->db, token, id, &workspace, err) < 0)
		return -1;
	*json = view_workspace(service, &workspace);
	return 0;
}

int workspace_list(struct service *service, const struct token *token, json_t **json,
		   struct error *err)
{
	auto_json json_t *all = json_array();
	auto_list struct list ids = { 0 };

	if (workspace_ids(service->db, access_is_admin(token) ? NULL : token->id, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		json_t *each;

		if (workspace_describe(service, token, ids.items[i], &each, err) == 0)
			json_array_append_new(all, each);
		else if (!error_is(err, ERR_NOT_FOUND))
			return -1;
	}
	*json = json_pack("{s:O}", "workspaces", all);
	return 0;
}

int workspace_delete(struct service *service, const struct token *token, const char *id,
		     struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_workspace struct workspace workspace = { 0 };
	auto_list struct list runs = { 0 };
	auto_free char *payload = NULL;

	if (transaction_begin(&transaction, service->db, DURABLE, err) < 0 ||
	    access_load_workspace(service->db, token, id, &workspace, err) < 0)
		return -1;
	payload = write_payload(workspace.runner, 0);
	if (workspace_forget(service->db, id, INT64_MAX, err) < 0 ||
	    workspace_runs(service->db, id, &runs, err) < 0 ||
	    service_add_work(service, WORKSPACE_WORK, id, NULL, payload, 0, err) < 0)
		return -1;
	for (size_t i = 0; i < runs.len; i++)
		if (run_cancel(service, runs.items[i], err) < 0)
			return -1;
	return transaction_commit(&transaction, err);
}

int workspace_tasks(struct service *service, const struct token *token, const char *id,
		    json_t **json, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };
	auto_repo struct repo repo = { 0 };
	auto_project struct project project = { 0 };

	if (workspace_use(service, token, id, &workspace, err) < 0 ||
	    admit_open_workspace(service, &workspace, &repo, &project, err) < 0)
		return -1;
	*json = view_project(repo.name || workspace.config ? &project : &service->config->project);
	return 0;
}

int workspace_diff(struct service *service, const struct token *token, const char *id,
		   struct buf *patch, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };

	if (workspace_use(service, token, id, &workspace, err) < 0)
		return -1;
	return workspace_changes(service, &workspace, MAX_DIFF, patch, err);
}

/* A runner that hangs blocks each worker that waits for it, so at most half of them may. */
static int remove_with_limit(const struct service *service, const struct workspace *workspace,
			     struct error *err)
{
	static atomic_int inside;
	int status;

	if (++inside <= (service->config->workers + 1) / 2)
		status = workspace_remove_dir(service, workspace, err);
	else
		status = error_set(err, ERR_REMOVAL_WAITS, "enough workers are removing files");
	inside--;
	return status;
}

static int remove_files(const struct service *service, const struct work *work, int64_t *wait_ms,
			struct error *err)
{
	auto_json json_t *payload = json_restore(work->payload);
	auto_workspace struct workspace gone = { .id = xstrdup(work->subject),
						 .runner =
							 xstrdup(json_text_at(payload, "runner")) };
	int64_t pending_ms = json_number_at(payload, "spared_until") - now_ms();

	if (pending_ms > 0) {
		*wait_ms = pending_ms;
		return 0;
	}
	if (remove_with_limit(service, &gone, err) == 0) {
		log_info("workspace removed", "workspace", gone.id, "runner", gone.runner);
		return 0;
	}
	if (error_is(err, ERR_REMOVAL_WAITS)) {
		*wait_ms = SECOND;
		return 0;
	}
	if (!error_is(err, ERR_RUNNER_UNAVAILABLE) || work->failures < QUICK_TRIES)
		return -1;
	*wait_ms = HOUR;
	return 0;
}

int workspace_expire(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct service *service = context;
	int64_t idle = limits_of(service)->workspace_idle;
	auto_workspace struct workspace workspace = { 0 };
	auto_list struct list runs = { 0 };
	int found;

	if (workspace_runs(service->db, work->subject, &runs, err) < 0 ||
	    (!runs.len && workspace_forget(service->db, work->subject, now_ms() - idle, err) < 0) ||
	    (found = workspace_load(service->db, work->subject, &workspace, err)) < 0)
		return -1;
	if (found) {
		int64_t left = workspace.used_ms + idle - now_ms();

		/* One that is overdue has a run under way, whose end will count as a use. */
		*wait_ms = left >= 0 ? left + 1 : runs.len ? idle : 0;
		return 0;
	}
	if (runs.len) {
		*wait_ms = CANCEL_POLL;
		return 0;
	}
	return remove_files(service, work, wait_ms, err);
}
