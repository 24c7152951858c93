/* Mounting by descriptor. Every copy is recursive, private and nosuid. */
#pragma once

#include <stdint.h>
#include <sys/mount.h>

/* glibc has had these names since 2.36, and some versions cannot have both headers. */
#ifndef MOUNT_ATTR_IDMAP
#include <linux/mount.h>
#endif

#include "base/error.h"

#define MOUNT_READ_ONLY (MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV)

/* A directory of the new root that stays empty. */
#define MOUNT_EMPTY_DIRECTORY "/var/empty"

/* Returns a detached copy of what is at `path`. On failure, errno says why. */
int mount_copy(const char *path, uint64_t attributes, struct error *err);

/* Makes a directory or a file at `at`, if there is none, and attaches the copy there. */
int mount_attach(int copy, const char *at, struct error *err);

/* Calls mount_copy() and mount_attach(). Does nothing if `path` is missing or inaccessible. */
int mount_bind(const char *path, const char *at, uint64_t attributes, struct error *err);

/* Makes the directory `at`, and mounts a new file system there. */
int mount_new(const char *type, const char *at, unsigned long flags, const char *options,
	      struct error *err);

/* Within the new root: makes what is at `at`, if anything, look empty. */
int mount_cover(const char *at, struct error *err);
