/*
 * A supervisor's directory for trees. It stays locked for as long as the supervisor lives, and has
 * the same name as the supervisor's cgroup. So whoever can lock one may remove it and that cgroup.
 */
#pragma once

#include "supervisor/cgroup.h"

/* All zeros is none. */
struct scratch {
	char *parent; /* shared with other supervisors; with no link in it */
	char *path;
	const char *name; /* the last part of `path` */
	int fd;
};

int scratch_create(struct scratch *scratch, const char *parent, struct error *err);

/* Clears away what dead supervisors left in the parent. */
void scratch_sweep(const struct scratch *scratch, const struct cgroup_base *cgroups);

void scratch_remove(struct scratch *scratch, const struct cgroup_base *cgroups);
