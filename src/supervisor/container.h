/*
 * Jails that are containers. The supervisor stays outside, with the trees, the pipes and the proxy.
 * The container's first process is a copy of the supervisor's program, which calls back on a socket
 * for the jail's descriptors, and becomes its init.
 */
#pragma once

#include "supervisor/inside.h"

/* The container runs CONTAINER_PROGRAM CONTAINER_FLAG, as root. */
#define CONTAINER_PROGRAM "/.ranproof/supervisor"
#define CONTAINER_FLAG "--contained"

/* What init needs until it has changed user. Commands get none of them. */
#define CONTAINER_CAPABILITIES "SETUID SETGID SETPCAP NET_ADMIN DAC_READ_SEARCH"

struct container {
	const struct shares *shares;
	int64_t memory_bytes, processes;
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

	struct buf isolation; /* "key value" lines, from open() */
};

/*
 * Starts a container that has `inside`'s shares, and gives it the descriptors. `cgroup` becomes the
 * container's, for reading only. Returns a socket: the container lasts until that is closed.
 */
int container_start(struct launcher *launcher, const char *scratch, struct inside *inside,
		    const struct step *step, struct cgroup *cgroup, struct error *err);

/* In the container. */
_Noreturn void container_main(void);
