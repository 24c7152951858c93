/* One snippet, from the start of its guest to how it ended. */
#pragma once

#include "supervisor/output.h"
#include "supervisor/step_ending.h"
#include "wasm/root.h"

/* The caller fills in the first group. */
struct snippet {
	const struct step *step; /* whose memory is final */
	struct output *output;   /* open; its channel is that of all events */
	struct root *root;       /* whose deadline is the snippet's */

	pid_t guest;
	int socket;
	bool over;
	struct step_ending ending;
};

/*
 * Sends step-started and the output, and decides `ending`. Fails only if the snippet did not
 * start. The guest has been killed on return, and is the caller's to reap.
 */
int snippet_run(struct snippet *snippet, struct error *err);
