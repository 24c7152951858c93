/*
 * Providers that are programs of their own: an operator's plug-ins, and any of ours that needs
 * libraries which the runner does not link. The manual's page on plug-ins gives the protocol. Their
 * command lines are the `plugins` of struct sandbox_options.
 */
#pragma once

#include "base/buf.h"
#include "launch/options.h"
#include "launch/sandbox.h"

bool plugin_exists(const struct list *plugins, const char *name);

/*
 * For the CLI: starts a process that takes a job, and runs it through the plug-in `name`. The
 * plug-in's standard error is shown on ours.
 */
int plugin_start(const struct sandbox_options *options, const char *name, struct sandbox *sandbox,
		 struct error *err);

/*
 * For the runner: does the same in this process, for a job that has been read from `connection`,
 * and logs what the plug-in says. `flags`, which ends with NULL, goes last on its command line.
 * Fails only if it has sent no event.
 */
int plugin_serve(const struct sandbox_options *options, const char *name, const char *const *flags,
		 const struct buf *job_text, int connection, struct error *err);
