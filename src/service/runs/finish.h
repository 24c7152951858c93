/* The end of a run: its result, and then the removal of whatever it left. */
#pragma once

#include "runs/run_pass.h"

/*
 * For a run whose provider is over: closes the steps that its events left open, and stores the
 * result. The same commit passes on its slot and its workspace's lock, and wakes whatever reports
 * it. *wait_ms becomes 0 if the work must go on to finish_clean(), and otherwise WORK_DONE.
 */
int finish_run(struct run_pass *pass, int64_t *wait_ms, struct error *err);

/*
 * The same for a run whose job or events cannot be read, for the reason `cause`. It ends as lost.
 * Its events are deleted, and its job too if that is what cannot be read, so that its check and its
 * streams find a run that they can report.
 */
int finish_unreadable(struct run_pass *pass, const struct error *cause, int64_t *wait_ms,
		      struct error *err);

/* For a run that is done: has its provider remove what it left, such as a branch. */
int finish_clean(struct run_pass *pass, struct error *err);
