/* Stream sockets with a name in the filesystem. The path may be of any length. */
#pragma once

#include "base/error.h"

/* Replaces whatever has that name. */
int unix_listen(const char *path, int *fd, struct error *err);

int unix_connect(const char *path, int *fd, struct error *err);
