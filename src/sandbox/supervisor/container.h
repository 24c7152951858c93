/*
 * Jails that are containers. The supervisor stays outside, with the trees, the pipes and the proxy.
 * The container's first process is a copy of the supervisor's program, which connects to a socket,
 * receives the jail's descriptors, and becomes its init. A container with a kernel of its own, as
 * under gVisor, cannot receive descriptors, so fd_mux.h carries them over its standard input and
 * output.
 */
#pragma once

#include "supervisor/container_init.h"
#include "supervisor/fd_mux.h"
#include "supervisor/inside.h"
#include "supervisor/jail.h"

struct container {
	const struct shares *shares;
	int64_t memory_bytes, processes;
	struct fd_mux_transport *transport; /* only with a kernel of its own; start() fills it in */
};

/*
 * The interface to whatever makes containers. It has one container at a time, which must be removed
 * when its init exits.
 */
struct launcher {
	/*
	 * Called once, before the others. The containers belong to the directory `scratch`. This
	 * should remove any container that belonged to a sibling of `scratch` which no longer
	 * exists.
	 */
	int (*open)(struct launcher *self, const char *scratch, struct error *err);

	int (*start)(struct launcher *self, const struct container *container, struct error *err);

	/* Ends the container, if there is one. */
	void (*remove)(struct launcher *self);

	/*
	 * Only with a kernel of its own: returns 1 if a process of the container was killed for
	 * lack of memory, and 0 if not. If `broken`, it ends the container first.
	 */
	int (*oom_killed)(struct launcher *self, bool broken, struct error *err);

	bool own_kernel;
	struct buf isolation; /* "key value" lines, from open() */
};

/*
 * Starts a container that has `inside`'s shares, and gives it the descriptors. It lasts until the
 * jail's `kill_fd` is closed. On our kernel, the jail's `cgroup` becomes the container's, and may
 * only be read. With a kernel of its own, the jail's `init` becomes the outer multiplexer.
 */
int container_start(struct jail *jail, const char *scratch, struct inside *inside,
		    const struct step *step, struct error *err);
