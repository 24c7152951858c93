/* Workspaces and their files. Whatever waits for the runner is an offload. */
#include "runs/workspaces.h"

#include <unistd.h>

#include "api/offload.h"
#include "api/routes.h"
#include "api/spool.h"
#include "base/io.h"
#include "base/text.h"

/* The first three arguments of nearly every function in runs/workspaces.h. */
#define NAMED(exchange) (exchange)->server->service, &(exchange)->token, (exchange)->params.items[0]

/* A request to make one holds three strings, of which the longest is a YAML file. */
#define MAX_CREATION ((size_t)1 << 20)

static const char *named_path(const struct exchange *exchange)
{
	return exchange->params.len > 1 ? exchange->params.items[1] : "";
}

/* The reply is what the offload leaves in the spool. */
static int start_download(struct exchange *exchange, offload_function *function, const char *type,
			  struct error *err)
{
	exchange->reply_type = type;
	return spool_open(exchange, err) < 0 ? -1 : offload_start(exchange, function, err);
}

static int start_upload(struct exchange *exchange, offload_function *function, struct error *err)
{
	if (lseek(exchange->spool, 0, SEEK_SET) < 0)
		return error_sys(err, "cannot read the body back");
	return offload_start(exchange, function, err);
}

int expect_upload(struct exchange *exchange, struct error *err)
{
	auto_json json_t *workspace = NULL;

	exchange->max_body = exchange->server->service->config->policy.limits.workspace_size;
	exchange->limit_name = "workspace_size";
	return workspace_describe(NAMED(exchange), &workspace, err) < 0 ? -1
									: spool_open(exchange, err);
}

static int make_workspace(const struct exchange *exchange, json_t **reply, struct error *err)
{
	const struct buf *body = &exchange->body;
	auto_json json_t *request = body->len ? NULL : json_object();

	if (body->len > MAX_CREATION)
		return error_set(err, ERR_TOO_LARGE, "the body is over the limit of 1 MiB");
	if (body->len && json_parse(body->data, body->len, &request, err) < 0)
		return -1;
	return workspace_create(exchange->server->service, &exchange->token, request, reply, err);
}

int create_workspace(struct exchange *exchange, struct error *err)
{
	exchange->status = 201;
	return offload_start(exchange, make_workspace, err);
}

int list_workspaces(struct exchange *exchange, struct error *err)
{
	json_t *json;

	if (workspace_list(exchange->server->service, &exchange->token, &json, err) < 0)
		return -1;
	return reply_json(exchange, 200, json);
}

int get_workspace(struct exchange *exchange, struct error *err)
{
	json_t *json;

	return workspace_describe(NAMED(exchange), &json, err) < 0
		       ? -1
		       : reply_json(exchange, 200, json);
}

int delete_workspace(struct exchange *exchange, struct error *err)
{
	return workspace_delete(NAMED(exchange), err) < 0 ? -1 : reply_nothing(exchange);
}

static int find_tasks(const struct exchange *exchange, json_t **reply, struct error *err)
{
	return workspace_tasks(NAMED(exchange), reply, err);
}

int list_workspace_tasks(struct exchange *exchange, struct error *err)
{
	return offload_start(exchange, find_tasks, err);
}

static int make_diff(const struct exchange *exchange, json_t **reply, struct error *err)
{
	auto_buf struct buf patch = { 0 };

	(void)reply;
	if (workspace_diff(NAMED(exchange), &patch, err) < 0)
		return -1;
	return write_all(exchange->spool, patch.data, patch.len, err);
}

int get_diff(struct exchange *exchange, struct error *err)
{
	return start_download(exchange, make_diff, "text/x-diff", err);
}

static int read_directory(const struct exchange *exchange, json_t **reply, struct error *err)
{
	return workspace_list_directory(NAMED(exchange), named_path(exchange), reply, err);
}

static int read_one(const struct exchange *exchange, json_t **reply, struct error *err)
{
	(void)reply;
	return workspace_read_into(NAMED(exchange), named_path(exchange), exchange->spool, err);
}

int get_file(struct exchange *exchange, struct error *err)
{
	const char *path = named_path(exchange);

	if (!path[0] || ends_with(path, "/"))
		return offload_start(exchange, read_directory, err);
	return start_download(exchange, read_one, "application/octet-stream", err);
}

static int write_one(const struct exchange *exchange, json_t **reply, struct error *err)
{
	(void)reply;
	return workspace_write_from(NAMED(exchange), named_path(exchange), exchange->spool, err);
}

int put_file(struct exchange *exchange, struct error *err)
{
	if (ends_with(named_path(exchange), "/"))
		return error_set(err, ERR_INVALID_PATH, "a file's path cannot end with a slash");
	return start_upload(exchange, write_one, err);
}

static int remove_one(const struct exchange *exchange, json_t **reply, struct error *err)
{
	(void)reply;
	return workspace_remove(NAMED(exchange), named_path(exchange), err);
}

int delete_file(struct exchange *exchange, struct error *err)
{
	return offload_start(exchange, remove_one, err);
}

static int pack(const struct exchange *exchange, json_t **reply, struct error *err)
{
	(void)reply;
	return workspace_pack(NAMED(exchange), exchange->spool, err);
}

int get_archive(struct exchange *exchange, struct error *err)
{
	return start_download(exchange, pack, "application/x-tar", err);
}

static int unpack(const struct exchange *exchange, json_t **reply, struct error *err)
{
	(void)reply;
	return workspace_unpack(NAMED(exchange), exchange->spool, err);
}

int put_archive(struct exchange *exchange, struct error *err)
{
	return start_upload(exchange, unpack, err);
}
