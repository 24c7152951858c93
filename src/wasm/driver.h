/* The `wasm` driver: a process that takes a job of one snippet, and answers with events. */
#pragma once

#include "base/error.h"
#include "sandbox/options.h"
#include "sandbox/sandbox.h"

/* Forks a driver, which starts its engine while it waits for the job. */
int wasm_start(const struct sandbox_options *options, struct sandbox *sandbox, struct error *err);

/* Starts the engine here, once, so that no driver that this process forks has to. */
int wasm_warm(struct error *err);

/*
 * Makes this process the driver of the job on `connection`. The job is
 * cancelled if `starter` hangs up. `workspace` is the snippet's directory. Either may be -1.
 */
_Noreturn void wasm_drive(const struct sandbox_options *options, int connection, int starter,
			  int workspace);
