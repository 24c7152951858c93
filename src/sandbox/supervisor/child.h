/* Programs that the attendant trusts, and runs as itself. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"

/*
 * Starts one in a process group of its own. `input` becomes its standard input and `extra` its
 * descriptor 3, unless they are -1. *output is a pipe from it. Returns its id, or -1.
 */
pid_t child_start(char *const *argv, int input, int extra, int *output);

/* Adds what is in the pipe to `out`. False at its end. */
bool child_read(int output, struct buf *out);

/* Whether it exited with 0. Sets *pid to 0, which is none. */
bool child_wait(pid_t *pid);
