/* Stream sockets with a name in the filesystem. The path may be of any length. */
#pragma once

#include "base/error.h"

/* Replaces whatever has that name. */
int unix_listen(const char *path, int *fd, struct error *err);

int unix_connect(const char *path, int *fd, struct error *err);

/*
 * Never waits, and gives a socket that does not block. On failure, errno is EAGAIN if the
 * listener's queue is full, and ECONNREFUSED if there is no listener.
 */
int unix_try_connect(const char *path, int *fd, struct error *err);

/* Removes `path` if it is a socket that nobody listens on. Never waits. */
void unix_remove_if_stale(const char *path);
