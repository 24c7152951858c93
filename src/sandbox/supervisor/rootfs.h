/* The file system that a command sees: an empty root, and only what is listed. */
#pragma once

#include "supervisor/share.h"

/*
 * Builds it and leaves the host's behind, for every process of the mount namespace. The `shares`
 * must be open, and must include /usr.
 */
int rootfs_enter(struct shares *shares, const struct list *hidden, struct error *err);
