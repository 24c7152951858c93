/* Shares: the directories of the host that are bound into a sandbox, beyond the system's own. */
#pragma once

#include <stdint.h>

#include "base/list.h"
#include "supervisor/process.h"

struct share {
	char *source; /* with no link in it */
	char *at;
	bool writable;
	bool idmapped; /* its owner's files are to be shown as the sandbox user's */
	bool overlaid; /* covered by an overlay, through which its sockets cannot be reached */
	int mount;     /* a copy that is not yet attached anywhere, or -1 */
};

/* All zeros is none. */
struct shares {
	struct share *items;
	size_t count;
};

/* The result lasts until the next is added. It is NULL if `source` cannot be found. */
struct share *shares_add(struct shares *shares, const char *source, const char *at,
			 struct error *err);

/* Adds DIR or DIR:AT. `mounts` is the text of /proc/self/mountinfo. */
int shares_add_toolchain(struct shares *shares, const char *text, const char *mounts,
			 struct error *err);

/*
 * Makes each share's `mount`, if it has none. Root does so before entering the namespaces, while it
 * can still pass through any directory. Other users cannot do so until they are inside.
 */
int shares_open(struct shares *shares, struct error *err);

/* For root, with the shares open: maps the ids of each `idmapped` one, if its file system can. */
void shares_idmap(const struct shares *shares, const struct identity *identity);

/* Within the new root: attaches each, and covers those of the `hidden` paths that lie in it. */
int shares_attach(struct shares *shares, const struct list *hidden, struct error *err);

void shares_release(struct shares *shares);
