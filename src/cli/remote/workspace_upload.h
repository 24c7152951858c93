/* Sending this machine's files to a workspace of the service's. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* The route of a workspace, then `rest`, then `path` encoded. The caller frees it. */
char *workspace_route(const char *id, const char *rest, const char *path);

/* PUTs a file to `route`; "-" is standard input. */
int upload_file(const char *route, const char *file, struct error *err);

/* Copies all that is in `dir` into the workspace, except for sockets, FIFOs and devices. */
int upload_directory(const char *id, const char *dir, struct error *err);

/* Adds a tar of the same files to `tar`, if it has at most `max` bytes. */
int archive_directory(const char *dir, size_t max, struct buf *tar, struct error *err);

/* Makes a workspace that is a copy of `dir`, and has its tasks. The caller frees *id. */
int upload_project(const char *dir, char **id, struct error *err);

int discard_workspace(const char *id, struct error *err);
