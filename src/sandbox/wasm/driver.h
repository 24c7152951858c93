/* The `wasm` driver: a process that takes a job of one snippet, and answers with events. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "launch/options.h"
#include "launch/sandbox.h"

struct wasm_workspace {
	int files;

	/* How many more bytes may be written. It may be slow, and so is seldom asked. */
	int64_t (*room)(const void *context);
	const void *context;
};

/* Forks a driver, which starts QuickJS while it waits for the job. */
int wasm_start(const struct sandbox_options *options, struct sandbox *sandbox, struct error *err);

/* Starts QuickJS in this process, once, so that the drivers which it forks need not. */
int wasm_warm(struct error *err);

/*
 * Makes this process the driver of the job on `connection`. The job is cancelled if `starter`
 * hangs up, unless that is -1. `workspace` may be NULL.
 */
_Noreturn void wasm_drive(const struct sandbox_options *options, int connection, int starter,
			  const struct wasm_workspace *workspace);
