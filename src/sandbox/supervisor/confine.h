/* What a supervisor sets up once for all of its jails: a user, cgroups and a scratch directory. */
#pragma once

#include "base/buf.h"
#include "supervisor/cgroup.h"
#include "supervisor/flags.h"
#include "supervisor/process.h"
#include "supervisor/scratch.h"

struct confinement {
	const struct flags *flags;
	struct identity identity;
	struct buf mounts;          /* /proc/self/mountinfo */
	struct list hidden;         /* paths to cover, with symbolic links resolved */
	struct cgroup_base cgroups; /* all zeros if rlimits are used instead */
	struct scratch scratch;
	int workspace; /* the directory given as --workspace, or -1 */
};

/* Close `confinement` whether or not this succeeds. An error names its remedy. */
int confinement_open(struct confinement *confinement, const struct flags *flags, struct error *err);

/* Adds the isolation, as "key value" lines. */
void confinement_describe(const struct confinement *confinement, struct buf *out);

void confinement_close(struct confinement *confinement);
