/*
 * `--confine outer`, for a container or virtual machine that is itself the boundary and serves one
 * job. Nothing is mounted there: a step's directories are moved to where its command expects them.
 */
#pragma once

#include "supervisor/share.h"

/* Only root can give commands a uid of their own, so anyone else gets "no_sandbox_user". */
int outer_check(struct error *err);

/* Moves each directory to its place. Call outer_restore() whether or not this succeeds. */
int outer_place(const struct shares *shares, struct error *err);

/* Removes what `user` has left in the machine's temporary directories, and moves them back. */
void outer_restore(const struct shares *shares, const struct identity *user);
