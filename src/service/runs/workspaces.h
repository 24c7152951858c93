/*
 * Workspaces, as a token may use them. Every function checks what the token may do, is safe on any
 * thread, and may block. To a token that does not own it, a workspace is "not_found".
 *
 * A path is relative to the workspace. Besides "invalid_path", it can meet "no_such_file",
 * "not_a_file", "not_a_directory", "outside_workspace" and "workspace_full".
 */
#pragma once

#include "runs/service.h"
#include "store/tokens.h"

#define WORKSPACE_WORK "workspace"

/* `request` is the body of POST /v1/workspaces. The answer is as from workspace_describe(). */
int workspace_create(struct service *service, const struct token *token, const json_t *request,
		     json_t **json, struct error *err);

/* {"id", "repo", "commit", "created_at", "used_at", "expires_at"} */
int workspace_describe(struct service *service, const struct token *token, const char *id,
		       json_t **json, struct error *err);

/* {"workspaces": [...]}, newest first. */
int workspace_list(struct service *service, const struct token *token, json_t **json,
		   struct error *err);

/* Cancels its runs. The files go once those have ended. */
int workspace_delete(struct service *service, const struct token *token, const char *id,
		     struct error *err);

/* The tasks that can be run in it, as view_project() gives them. */
int workspace_tasks(struct service *service, const struct token *token, const char *id,
		    json_t **json, struct error *err);

/* Adds a git patch of what has changed since it was made. */
int workspace_diff(struct service *service, const struct token *token, const char *id,
		   struct buf *patch, struct error *err);

/* Adds up to `max` bytes of a file, from `offset`. *size is that of the whole file. */
int workspace_read(struct service *service, const struct token *token, const char *id,
		   const char *path, int64_t offset, size_t max, struct buf *data, int64_t *size,
		   struct error *err);

/* Replaces a file in one step, making its parents. */
int workspace_write(struct service *service, const struct token *token, const char *id,
		    const char *path, const struct buf *data, struct error *err);

/* Removes a file, a link, or a directory with all that is in it. */
int workspace_remove(struct service *service, const struct token *token, const char *id,
		     const char *path, struct error *err);

/*
 * {"entries": [{"name", "type", "size", "mode", "modified_at", "target"}], "truncated"}, by name.
 * The path "" is the workspace itself.
 */
int workspace_list_directory(struct service *service, const struct token *token, const char *id,
			     const char *path, json_t **json, struct error *err);

/* The forms for what is too large for memory. `file` is a regular file, at its start. */
int workspace_read_into(struct service *service, const struct token *token, const char *id,
			const char *path, int file, struct error *err);
int workspace_write_from(struct service *service, const struct token *token, const char *id,
			 const char *path, int file, struct error *err);

/* The same for a tar archive of all its files, and one to unpack over them. */
int workspace_pack(struct service *service, const struct token *token, const char *id, int file,
		   struct error *err);
int workspace_unpack(struct service *service, const struct token *token, const char *id, int file,
		     struct error *err);

/* Expires an idle workspace, and has a deleted one's files removed. The context is the service. */
work_handler workspace_expire;
