/* Orders that act on a workspace's files. Each is answered with entries. */
#pragma once

#include "base/list.h"
#include "runner/workspace.h"

/*
 * Carries out the order's action, and answers it. This may move the process into a user namespace,
 * so it must start no sandbox afterwards.
 */
void workspace_serve(const struct sandbox_options *options, const struct order *order,
		     int connection);

/* workspace_read.c */
int files_send_one(const struct workspace_dir *dir, const char *path, int64_t offset,
		   int connection, struct error *err);
int files_send_listing(const struct workspace_dir *dir, const char *path, int connection,
		       struct error *err);
int files_send_all(const struct workspace_dir *dir, int connection, struct error *err);

/* workspace_write.c. Changes nothing until every entry has come, and has been found to fit. */
int files_receive(const struct workspace_dir *dir, int connection, struct error *err);

/* Splits a path, leaving out empty parts and ".". Fails if it is absolute, or has "..". */
int files_split(const char *path, struct list *parts, struct error *err);

/* Opens a path, following only links that stay in the workspace. On failure, errno says why. */
int files_open(const struct workspace_dir *dir, const char *path, int flags);

/* Makes errno into the error that callers see. Evaluates to -1. */
#define files_error(err, path) (files_explain(err, path), -1)
void files_explain(struct error *err, const char *path);
