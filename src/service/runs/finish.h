/* The end of a run: its result, and then the removal of whatever it left. */
#pragma once

#include "runs/run_pass.h"

/*
 * For an attempt that is over: closes the steps that its events left open, and stores the result.
 * The same commit passes on its slot and its workspace, and wakes whatever reports it.
 */
int finish_run(struct run_pass *pass, struct error *err);

/* Whether its work must go on after that, for finish_clean(). */
bool finish_needs_cleaning(const struct run_pass *pass);
int finish_clean(struct run_pass *pass, struct error *err);
