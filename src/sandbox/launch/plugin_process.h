/* A plug-in's process, and the pipes to it. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/list.h"

struct plugin_call {
	const char *name;
	struct list argv;
	int64_t timeout; /* how long it may be silent, or overrun a timeout */

	/* Gets each line of its standard error, without control characters. */
	void (*on_error_line)(const char *name, const char *line);
};

struct plugin_process {
	const struct plugin_call *call;
	pid_t pid;
	int input, events, errors; /* our ends of its standard streams; -1 once closed */
	int unread;                /* the reading end of `input`, kept for plugin_drain_input() */
	struct buf line;
	char *last_error_line;
};

/* Starts it in a session of its own, with only PATH set. Finish `process` in any case. */
int plugin_spawn(const struct plugin_call *call, struct plugin_process *process, struct error *err);

/* Call when `errors` is readable. */
void plugin_read_errors(struct plugin_process *process);

/* Closes its input, and empties that pipe. Returns how many bytes the plug-in had not read. */
size_t plugin_drain_input(struct plugin_process *process);

/*
 * Call once its events have stopped. Says how it ended, as in "exited with 3". The caller frees the
 * text.
 */
char *plugin_describe_exit(struct plugin_process *process);

/* Hangs up, gives it `grace` to clear up, and then kills its process group. */
void plugin_finish(struct plugin_process *process, int64_t grace);
