/*
 * Which cgroups of version 2 are ours to use. Being able to write one is not enough: systemd stops
 * a whole unit that it has not delegated, such as a terminal, when any process in it is killed for
 * memory.
 */
#pragma once

#include <stdbool.h>

/* Whether systemd runs this machine or container, and so decides who has which cgroup. */
bool delegation_needed(void);

/* Whether the cgroup at `dir` lies in a delegated unit, or is the root of a container's. */
bool delegation_granted(const char *dir);
