/*
 * The second stage of a verification: a step's events become its observation. Plain runs use it
 * too.
 */
#pragma once

#include "findings/file_list.h"
#include "job/result.h"
#include "verify/observation.h"

/* It holds the output and the files of one step at a time. All zeros is a new one. */
struct observer {
	struct buf streams[2];
	bool has_gap[2];
	struct collected collected;
	int64_t unpacked; /* bytes of files, in the whole job */
};

#define auto_observer auto_with(observer_release)

/* Whether the step gets an observation, once it has run. */
bool is_observed(const struct job *job, size_t step);

/*
 * Takes an event that result_add() has accepted. If it ends a step that is observed and ran, fills
 * in the empty `observation` and returns true; or, if that is NULL, only forgets the step.
 */
bool observer_add(struct observer *observer, const struct job *job, const struct event *event,
		  struct observation *observation);

void observer_release(struct observer *observer);

/* Adds the files that the job listed. False if it was not planned to list any. */
bool observed_files(const struct result *result, struct file_list *files);
