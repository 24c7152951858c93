/*
 * Finds the repositories that a copy of a directory would lose: its own and its submodules', where
 * a path leads out of the copy. The directory is not trusted, and can name any path. So one outside
 * it counts only if the repository there names the directory in turn.
 */
#pragma once

#include "base/error.h"

/* The last two have no symbolic link in them. */
struct git_link {
	char *checkout;   /* within the directory: "", or starting with a slash */
	char *git_dir;    /* what has its HEAD and index; NULL if only core.worktree is amiss */
	char *common_dir; /* what has its objects: another directory for a linked worktree */
};

/* All zeros is none, as for most directories. */
struct git_links {
	struct git_link *items;
	size_t count;
};

#define auto_git_links auto_with(git_links_release)

/* Fails with "bad_dir" at a path that cannot be followed. Release `links` in any case. */
int git_links_find(const char *dir, struct git_links *links, struct error *err);

void git_links_release(struct git_links *links);
