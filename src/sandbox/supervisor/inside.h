/* What the two processes of ours in a jail, init and the command, have in common. */
#pragma once

#include "supervisor/cgroup.h"
#include "supervisor/share.h"
#include "wire/job.h"

/* Too small for a core file; and, unlike 0, it also stops a core from being piped to the host. */
#define NO_CORE_LIMIT 1

#define SANDBOX_HOSTS_FILE "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n"

/* What they inherit from the supervisor. */
struct inside {
	bool outer;          /* they start as root, in no namespace of ours */
	bool shared_network; /* and stay in the network that they start in */
	bool multiplexed;    /* init has a ferry for a child: see container.h */
	bool rlimits;        /* no cgroup holds the step's limits */
	const struct identity *identity;
	const struct list *hidden;
	const struct cgroup *cgroup;
	struct shares shares;
	int init_messages;
	int command_messages;
	int step_spec;
	int stdio[3];
	int kill_fd; /* in a container, a socket whose closing tells init to exit; or -1 */
};

/* Reads the job of one step that jail_prepare_step() wrote. Release `job` in any case. */
int inside_read_step_spec(const struct inside *inside, struct job *job, struct error *err);

/* Should memory run short, has the kernel take it from this process and its children first. */
int inside_raise_oom_score(struct error *err);

/* Changes to the directory that the step starts in. */
int inside_enter_dir(const struct step *step, struct error *err);
