/* The guest: a process that runs one snippet, and holds nothing but a socket to its driver. */
#pragma once

#include "base/error.h"
#include "wire/job.h"

/*
 * Starts the engine in this process, if it has not been, for children to inherit untouched. Fails
 * with "no_wasm" if the program was built without one.
 */
int guest_prepare(struct error *err);

/* For a new child of a prepared process. Runs the step's input, within the step's memory. */
_Noreturn void guest_main(int driver, const struct step *step);
