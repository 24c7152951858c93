/* The warm runner's children. They are trusted, and run as its own user with no sandbox. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"

/*
 * Starts a program in a process group of its own. `input` becomes its standard input and `extra`
 * its descriptor 3, unless they are -1. *output becomes a pipe from its standard output. Returns
 * its pid, or -1.
 */
pid_t child_start(char *const *argv, int input, int extra, int *output);

/* Adds what is in the pipe to `out`. False at its end. */
bool child_read(int output, struct buf *out);

/* Waits for the child, and returns whether it exited with 0. Sets *pid to 0, which is no child. */
bool child_wait(pid_t *pid);
