/* The project's own workflows, as evidence of what checks it. */
#pragma once

#include "init/draft.h"

/* Fills in draft->ci, and notes what the workflows have that a draft cannot. */
void ci_read(struct draft *draft);

/*
 * The next command from position *next on that runs one of the `programs`, or NULL. Sets *at to
 * the program's place among its words.
 */
const struct shell_command *ci_next(const struct draft *draft, const char *programs, size_t *next,
				    int *at);

/* Whether a command runs one of the `programs`, with one of the `words` unless that is NULL. */
bool ci_runs(const struct draft *draft, const char *programs, const char *words);

/* Whether the workflows were read in full and run something, so that what they lack tells. */
bool ci_is_known(const struct draft *draft);
