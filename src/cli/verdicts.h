/* Shows a verification at the command line: a line of progress, and then a table. */
#pragma once

#include "job/json.h"

/* Replaces the line of progress on a terminal. `fix` is NULL for the baseline. */
void verdicts_progress(const char *fix, const char *task, int64_t attempt);

void verdicts_clear_progress(void);

void verdicts_print(const json_t *run);

/* The exit status that stands for a finished verification. */
int verdicts_status(const json_t *run);
