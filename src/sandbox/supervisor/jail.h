/*
 * A jail holds one step: an init process, and a child of it that becomes the command. It is built
 * before anything is known of the step but its tree, and is used once.
 */
#pragma once

#include "supervisor/confine.h"
#include "supervisor/share.h"
#include "wire/job.h"

/* All zeros is none. */
struct jail {
	char *tree;
	bool with_source;
	bool used;
	bool finished; /* init has sent its last note, and is exiting */
	struct cgroup cgroup;
	struct shares placed;      /* under `outer`, the directories that have been moved for it */
	struct launcher *launcher; /* if it is a container */
	int init;                  /* a pidfd */
	int kill_fd;               /* a socket whose closing ends the container */
	int init_messages;
	int command_messages;
	int step_spec; /* a file in memory, from which both read the step */
	int input;
	int outputs[2];
};

/* The tree must exist. Destroy `jail` whether or not this succeeds. An error names its remedy. */
int jail_build(struct jail *jail, const struct confinement *confinement, const char *tree,
	       bool with_source, struct error *err);

/*
 * Gets everything ready for `step`, whose environment and memory must be final. If it allows hosts,
 * *listener becomes the socket on which the command will look for a proxy. `port_socket` listens
 * for visitors to its port, or is -1.
 */
int jail_prepare_step(struct jail *jail, const struct confinement *confinement,
		      const struct job *job, const struct step *step, int port_socket,
		      int *listener, struct error *err);

/* Lets the command run. Init then sends MESSAGE_EXITED, each MESSAGE_FILE, and its last note. */
void jail_start(const struct jail *jail);

/* Has init kill every other process. */
void jail_stop(const struct jail *jail);

/*
 * Once the command has `exited`, or init has failed to say so: 1 if a process was killed for want
 * of memory, 0 if none was, and -1 if that can no longer be known.
 */
int jail_oom_killed(const struct jail *jail, bool exited);

/* Once the step is over: leaves its tree where tree.h expects it. */
void jail_restore_directories(struct jail *jail, const struct confinement *confinement);

/*
 * For a supervisor that is about to exit: leaves a finished init to be reaped by its next parent.
 * The kernel takes longer to unmount a jail than to run a small command in it.
 */
void jail_disown(struct jail *jail);

void jail_destroy(struct jail *jail, const struct confinement *confinement);
