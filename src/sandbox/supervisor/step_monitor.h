/* One step, from the release of its command to the last of its files. */
#pragma once

#include "supervisor/jail.h"
#include "supervisor/output.h"
#include "supervisor/proxy.h"
#include "supervisor/send.h"
#include "supervisor/step_ending.h"

/* The caller fills in the first group. */
struct step_monitor {
	const struct step *step;
	struct jail *jail; /* briefed */
	struct proxy *proxy;
	struct output *output; /* open; its channel and step are those of all events */
	struct sender *sender;
	int64_t job_deadline;

	struct evidence evidence;
	int64_t ms;

	int pipes;             /* an epoll instance */
	struct timespec began; /* by the clock of files, if the step collects only new ones */
	size_t fed;            /* of the step's input */
	int64_t ends;          /* when the step's time, or after that our patience, runs out */
	int64_t next_check;    /* when next to look for a process killed for memory */
};

/*
 * Sends step-started, runs the command, and sends all of its events but step-ended. Fails only
 * before it has sent anything.
 */
int step_monitor_run(struct step_monitor *monitor, struct error *err);
