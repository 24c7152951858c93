/* Why this machine will not make a sandbox, and the one command that changes that. */
#pragma once

#include "base/error.h"

/* Adds the remedy to the errors "no_namespaces" and "no_cgroup". Evaluates to -1. */
#define remedy_add(err) (remedy_append(err, ""), -1)

/* The same, looking at the machine whose root directory is `root`. */
void remedy_append(struct error *err, const char *root);
