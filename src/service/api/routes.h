/* The table of routes, and the handlers in it. */
#pragma once

#include "api/exchange.h"

/* Sets the exchange's handler, parameters and limit, and its token if the route takes one. */
int routes_match(struct exchange *exchange, const char *method, const char *path,
		 struct error *err);

/* runs.c */
handler create_run, get_run, list_runs, cancel_run, get_fixes;

/* Sets the exchange's deadline from ?wait. */
int read_wait(struct exchange *exchange, struct error *err);

/* Replies with the run, once it is done or that deadline has passed. */
int reply_run(struct exchange *exchange, const char *id, unsigned status, struct error *err);

/* Loads the run that the path names, if the token may see it. */
int load_named_run(const struct exchange *exchange, struct run *run, struct error *err);

/* events.c, output.c, tasks.c and webhooks.c */
handler stream_events, get_stdout, get_stderr, list_tasks, receive_webhook;

/* page.c, session.c and usage.c */
handler get_page, create_session, get_session, delete_session, get_usage;

/* metrics.c */
handler get_metrics;
void note_reply(const struct exchange *exchange, unsigned status);

/* approvals.c */
handler approve_run, deny_run, list_approvals;

/* workspaces.c */
handler create_workspace, list_workspaces, get_workspace, delete_workspace, list_workspace_tasks,
	get_diff, get_file, put_file, delete_file, get_archive, put_archive;

/* Before the body of a PUT: lets it be as large as a workspace, if the token has that one. */
int expect_upload(struct exchange *exchange, struct error *err);

/* agents.c and mcp.c */
handler start_agent, get_agent, cancel_agent, serve_mcp;

/* warm_runners.c */
handler greet_runner, give_order, give_job, take_events;

/* Before the body of any of those: sets its limit, which is small for a stranger. */
int expect_runner(struct exchange *exchange, struct error *err);
