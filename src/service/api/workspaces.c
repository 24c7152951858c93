/* Workspaces and their files. */
#include "runs/workspaces.h"

#include <unistd.h>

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

static int rewind_upload(const struct exchange *exchange, struct error *err)
{
	return lseek(exchange->spool, 0, SEEK_SET) < 0 ? error_sys(err, "cannot read the body back")
						       : 0;
}

int expect_upload(struct exchange *exchange, struct error *err)
{
	auto_json json_t *workspace = NULL;

	exchange->max_body = exchange->server->service->config->policy.limits.workspace_size;
	exchange->limit_name = "workspace_size";
	return workspace_describe(NAMED(exchange), &workspace, err) < 0 ? -1
									: spool_open(exchange, err);
}

int create_workspace(struct exchange *exchange, struct error *err)
{
	const struct buf *body = &exchange->body;
	auto_json json_t *request = body->len ? NULL : json_object();
	json_t *json;

	if (body->len > MAX_CREATION)
		return error_set(err, ERR_TOO_LARGE, "the body is over the limit of 1 MiB");
	if (body->len && json_parse(body->data, body->len, &request, err) < 0)
		return -1;
	if (workspace_create(exchange->server->service, &exchange->token, request, &json, err) < 0)
		return -1;
	return reply_json(exchange, 201, json);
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

int list_workspace_tasks(struct exchange *exchange, struct error *err)
{
	json_t *json;

	if (workspace_tasks(NAMED(exchange), &json, err) < 0)
		return -1;
	return reply_json(exchange, 200, json);
}

static int spool_diff(const struct exchange *exchange, struct error *err)
{
	auto_buf struct buf patch = { 0 };

	if (workspace_diff(NAMED(exchange), &patch, err) < 0)
		return -1;
	return write_all(exchange->spool, patch.data, patch.len, err);
}

int get_diff(struct exchange *exchange, struct error *err)
{
	return spool_reply(exchange, spool_diff, "text/x-diff", err);
}

static int spool_file(const struct exchange *exchange, struct error *err)
{
	return workspace_read_into(NAMED(exchange), named_path(exchange), exchange->spool, err);
}

int get_file(struct exchange *exchange, struct error *err)
{
	const char *path = named_path(exchange);
	json_t *json;

	if (path[0] && !ends_with(path, "/"))
		return spool_reply(exchange, spool_file, "application/octet-stream", err);
	if (workspace_list_directory(NAMED(exchange), path, &json, err) < 0)
		return -1;
	return reply_json(exchange, 200, json);
}

int put_file(struct exchange *exchange, struct error *err)
{
	const char *path = named_path(exchange);

	if (ends_with(path, "/"))
		return error_set(err, ERR_INVALID_PATH, "a file's path cannot end with a slash");
	if (rewind_upload(exchange, err) < 0 ||
	    workspace_write_from(NAMED(exchange), path, exchange->spool, err) < 0)
		return -1;
	return reply_nothing(exchange);
}

int delete_file(struct exchange *exchange, struct error *err)
{
	if (workspace_remove(NAMED(exchange), named_path(exchange), err) < 0)
		return -1;
	return reply_nothing(exchange);
}

static int spool_archive(const struct exchange *exchange, struct error *err)
{
	return workspace_pack(NAMED(exchange), exchange->spool, err);
}

int get_archive(struct exchange *exchange, struct error *err)
{
	return spool_reply(exchange, spool_archive, "application/x-tar", err);
}

int put_archive(struct exchange *exchange, struct error *err)
{
	if (rewind_upload(exchange, err) < 0 ||
	    workspace_unpack(NAMED(exchange), exchange->spool, err) < 0)
		return -1;
	return reply_nothing(exchange);
}
