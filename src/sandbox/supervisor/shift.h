/*
 * A warm runner's jobs, one after another, each under a new supervisor. Their events go to the log,
 * and are kept until the next job for whoever will send them on.
 *
 * The working directory has the script `fetch`, which fetches the commit of the file `job`.
 */
#pragma once

#include <sys/types.h>

#include "supervisor/cilog.h"

enum shift_phase {
	SHIFT_OVER,
	SHIFT_FETCHING,
	SHIFT_RUNNING,
};

struct shift {
	struct list command; /* that starts a supervisor */
	enum shift_phase phase;
	bool passed;
	bool broken; /* a supervisor has failed, so there should be no more jobs */

	struct buf text;
	struct job job;
	struct buf events;
	struct event_reader reader;
	struct cilog log;
	int64_t count; /* of the events */

	pid_t child, retired; /* the second is still clearing up after the job before */
	int input, output;    /* the child's; -1 if there is none */
	char *fetched;        /* the latest commit */
	bool fetched_lfs;     /* with its files in Git LFS */
	char *keep;           /* the main tree that a supervisor is given, if it is to last */
};

/* Takes over `text`. The first job's commit must be there already. */
int shift_begin(struct shift *shift, struct buf *text, struct error *err);

/* Call when `output` can be read, unless the job is over. */
void shift_attend(struct shift *shift);

void shift_cancel(struct shift *shift);

/* Between jobs: has a supervisor ready, for a job like the last. */
void shift_prepare(struct shift *shift);

void shift_release(struct shift *shift);
