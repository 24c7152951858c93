/*
 * A workspace's directory, STATE/workspaces/ID, as a session sees it. A driver opens it, locks it,
 * and keeps it open until its job has ended. The service may read and write files meanwhile, and a
 * link among them may lead anywhere: reach them only with openat2() and RESOLVE_BENEATH.
 */
#pragma once

#include <sys/types.h>

#include "launch/options.h"
#include "wire/order.h"

/* All zeros is none. */
struct workspace_dir {
	char *path;
	int fd;    /* no sandbox sees this one, so a file can be made ready here and then renamed */
	int files; /* what a command sees as /workspace */
	int64_t max_bytes;

	/* Who must own every new file. Unless the runner is root, that is its own user. */
	uid_t uid;
	gid_t gid;
};

#define auto_workspace_dir auto_with(workspace_dir_release)

/* Opens the workspace that the order names, or fails with "no_such_workspace". */
int workspace_dir_open(const struct sandbox_options *options, const struct order *order,
		       struct workspace_dir *dir, struct error *err);

/*
 * Waits until no other job has the workspace, and locks it until it is released. Gives up, with the
 * error "cancelled", if the peer of `connection` stops sending.
 */
int workspace_dir_lock(const struct workspace_dir *dir, int connection, struct error *err);

/*
 * How many more bytes may be written; negative if it is over its limit. This walks every file, so
 * ask only before a first write, and count from there with workspace_cost().
 */
int64_t workspace_dir_room(const struct workspace_dir *dir);

/* What a file of `size` bytes counts for. A directory or a link counts as an empty file. */
int64_t workspace_cost(int64_t size);

void workspace_dir_release(struct workspace_dir *dir);

int workspace_dir_create(const struct sandbox_options *options, const struct order *order,
			 struct error *err);

/* Waits for the workspace's lock first. It is no error if the workspace does not exist. */
int workspace_dir_destroy(const struct sandbox_options *options, const struct order *order,
			  int connection, struct error *err);
