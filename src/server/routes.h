/* The table of routes, and the handlers in it. */
#pragma once

#include "server/exchange.h"

/* Sets the exchange's handler, parameters and limit, and its token if the route takes one. */
int routes_match(struct exchange *exchange, const char *method, const char *path,
		 struct error *err);

/* runs.c */
handler create_run, get_run, list_runs, cancel_run;

/* Loads the run that the path names, if the token may see it. */
int load_named_run(const struct exchange *exchange, struct run *run, struct error *err);

/* events.c, output.c and tasks.c */
handler stream_events, get_stdout, get_stderr, list_tasks;
