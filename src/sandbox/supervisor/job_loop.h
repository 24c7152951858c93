/*
 * Runs a warm runner's jobs one after another, each under a new supervisor. A job's events go to
 * the log, and are also kept until the next job, for warm_runner.c to send.
 *
 * The working directory has the script `fetch`, which fetches the commit named in the file `job`.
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
	struct list command; /* the command line that starts a supervisor */
	enum job_loop_phase phase;
	bool passed;
	bool broken; /* a supervisor has failed, so there should be no more jobs */

	struct buf text;
	struct job job;
	struct buf events;
	struct event_reader reader;
	struct cilog log;
	int64_t count; /* of the events */

	pid_t child, previous_child; /* the second may still be clearing up after its job */
	int input, output;           /* the child's; -1 if there is none */
	char *fetched;               /* the latest commit */
	bool fetched_lfs;            /* whether that commit's Git LFS files were fetched */
	char *keep;                  /* the name of the main tree for --keep, or NULL */
};

/*
 * Starts the job in `text`, and takes ownership of that. The first job's commit must already have
 * been fetched.
 */
int job_loop_start(struct job_loop *loop, struct buf *text, struct error *err);

/* Call when `output` can be read, unless the job is over. */
void job_loop_read(struct job_loop *loop);

void job_loop_cancel(struct job_loop *loop);

/* Call between jobs. Starts a supervisor in advance, with the flags that the last job needed. */
void job_loop_prepare(struct job_loop *loop);

void job_loop_release(struct job_loop *loop);
