/*
 * Finds the repositories that a copy of a directory would lose: its own and its submodules', where
 * a path leads out of the copy. The directory is not trusted, and can name any path. So a
 * repository outside it is accepted only if that repository points back at the directory.
 */
#pragma once

#include "base/error.h"

/* `git_dir` and `common_dir` have had their symbolic links resolved. */
struct git_link {
	char *checkout;   /* within the directory: "", or starting with a slash */
	char *git_dir;    /* holds HEAD and the index; NULL if only core.worktree is wrong */
	char *common_dir; /* holds the objects; differs from `git_dir` in a linked worktree */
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
