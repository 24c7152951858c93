/*
 * Jails that are containers. The supervisor stays outside, with the trees, the pipes and the proxy.
 * The container's first process is a copy of the supervisor's program, which calls back on a socket
 * for the jail's descriptors, and becomes its init. If the container has a kernel of its own, as
 * under gVisor, that socket is a ferry's, over its standard input and output.
 */
#pragma once

#include "supervisor/container_init.h"
#include "supervisor/fd_mux.h"
#include "supervisor/inside.h"
#include "supervisor/jail.h"

struct container {
	const struct shares *shares;
	int64_t memory_bytes, processes;
	struct fd_mux_transport *transport; /* with a kernel of its own: start() fills it in */
};

/* Whatever makes containers. It has one at a time, which must vanish when its init exits. */
struct launcher {
	/*
	 * Once, before any other. Its containers belong to the directory `scratch`; those whose
	 * directory beside that one is gone should be cleared away.
	 */
	int (*open)(struct launcher *self, const char *scratch, struct error *err);

	int (*start)(struct launcher *self, const struct container *container, struct error *err);

	/* Ends the container, if there is one. */
	void (*remove)(struct launcher *self);

	/*
	 * With a kernel of its own: 1 if the container has lost a process for want of memory, and 0
	 * if not. One that is `broken` is ended first.
	 */
	int (*oom_killed)(struct launcher *self, bool broken, struct error *err);

	bool own_kernel;
	struct buf isolation; /* "key value" lines, from open() */
};

/*
 * Starts a container that has `inside`'s shares, and gives it the descriptors. It lasts until the
 * jail's `kill_fd` is closed. Either the jail's `cgroup` becomes the container's, for reading only,
 * or its `init` becomes the ferry.
 */
int container_start(struct jail *jail, const char *scratch, struct inside *inside,
		    const struct step *step, struct error *err);
