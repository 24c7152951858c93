/*
 * A warm runner's jobs, one after another, each under a new supervisor. Their events go to the log,
 * and are kept until the next job for whoever will send them on.
 *
 * The working directory has the script `fetch`, which fetches the commit of the file `job`.
 */
#pragma once

#include <sys/types.h>

#include "supervisor/cilog.h"

enum job_loop_phase {
	JOB_LOOP_IDLE,
	JOB_LOOP_FETCHING,
	JOB_LOOP_RUNNING,
};

struct job_loop {
	struct list command; /* that starts a supervisor */
	enum job_loop_phase phase;
	bool passed;
	bool broken; /* a supervisor has failed, so there should be no more jobs */

	struct buf text;
	struct job job;
	struct buf events;
	struct event_reader reader;
	struct cilog log;
	int64_t count; /* of the events */

	pid_t child, previous_child; /* the second is still clearing up after the job before */
	int input, output;           /* the child's; -1 if there is none */
	char *fetched;               /* the latest commit */
	bool fetched_lfs;            /* with its files in Git LFS */
	char *keep; /* the main tree that a supervisor is given, if it is to last */
};

/* Takes over `text`. The first job's commit must be there already. */
int job_loop_start(struct job_loop *loop, struct buf *text, struct error *err);

/* Call when `output` can be read, unless the job is over. */
void job_loop_read(struct job_loop *loop);

void job_loop_cancel(struct job_loop *loop);

/* Between jobs: has a supervisor ready, for a job like the last. */
void job_loop_prepare(struct job_loop *loop);

void job_loop_release(struct job_loop *loop);
