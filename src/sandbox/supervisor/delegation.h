/*
 * Decides which cgroups of version 2 we may use. Being able to write to one is not enough: if a
 * process is killed for lack of memory in a unit that systemd has not delegated, such as a
 * terminal, systemd stops the whole unit.
 */
#pragma once

#include <stdbool.h>

/* Whether systemd runs this machine or container, and so decides who has which cgroup. */
bool delegation_needed(void);

/* Whether the cgroup at `dir` lies in a delegated unit, or is the root of a container's. */
bool delegation_granted(const char *dir);
