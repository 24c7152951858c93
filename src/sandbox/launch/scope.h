/* Asking systemd for a cgroup, where the one that this process is in may not be used. */
#pragma once

#include "base/list.h"

/*
 * Adds the words that start `program`, which is to follow them, in a delegated scope and with an
 * empty environment. Adds none if there is no need, or if systemd will not make one.
 */
void scope_add_launcher(struct list *argv, const char *program);
