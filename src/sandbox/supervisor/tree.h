/* A job's trees: each a workspace and a home directory, which last from step to step. */
#pragma once

#include "supervisor/copy.h"
#include "supervisor/scratch.h"

/* The names of a tree's two directories are the tree's name followed by these. */
#define TREE_WORKSPACE ".workspace"
#define TREE_HOME ".home"

struct trees {
	const struct scratch *scratch;
	const struct identity *owner;
	/* A directory that holds the main tree, which then outlasts the job; or -1. */
	int workspace;
	bool expendable;     /* that tree is kept only to save time */
	bool measured;       /* that tree has been found small enough to start with */
	const char *seed;    /* what the main tree has yet to be filled from, or NULL */
	struct list invalid; /* trees that lack what earlier steps should have left in them */
};

/* Makes the tree, empty, if it does not exist. */
int tree_make(const struct trees *trees, const char *name, struct error *err);

/* Gets the step's tree ready for it. `terms` has the owner and the limits for any copy. */
int tree_prepare(struct trees *trees, const struct step *step, struct copy terms,
		 struct error *err);

/*
 * Removes the tree, and refuses it to later steps until one replaces it with a copy. A tree that
 * outlasts the job keeps its workspace, unless it is `expendable`. It loses only its home
 * directory, which its owner has no other way to empty.
 */
void tree_invalidate(struct trees *trees, const char *name);

/* Removes the trees of step `index` that no later step uses, and none has copied. */
void tree_remove_unused(const struct trees *trees, const struct job *job, size_t index);
