/* The toolchains on a user's PATH that lie outside the system's directories. */
#pragma once

#include "config/config.h"

/*
 * Adds them to `sandbox`, behind whatever it already has. A directory on the PATH that is not laid
 * out as a known installer would leave it is ignored. `dir` is the project, or NULL.
 */
void toolchains_find(const char *dir, struct sandbox_config *sandbox);
