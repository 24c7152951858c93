/* The guest: a process that runs one snippet, and holds nothing but a socket to its driver. */
#pragma once

#include "base/error.h"
#include "wire/job.h"

/*
 * Starts QuickJS in this process, if it has not been started, for children to inherit unused. Fails
 * with "no_wasm" if the program was built without it.
 */
int guest_prepare(struct error *err);

/* For a new child of a prepared process. Runs the step's input, within the step's memory. */
_Noreturn void guest_main(int driver, const struct step *step);
