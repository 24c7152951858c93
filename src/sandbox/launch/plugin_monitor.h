/* Relays a plug-in's events, and makes sure that they are valid and end with job-ended. */
#pragma once

#include "launch/plugin_process.h"
#include "wire/job.h"

/*
 * Gives the plug-in a job, and sends `connection` each event that is valid for that job. If the
 * plug-in crashes, hangs or breaks the protocol, the events end with that as the reason. The peer
 * cancels by shutting down its sending side. SIGTERM also cancels, and stays blocked afterwards.
 * Returns once the plug-in is gone, and fails only for a bad job.
 */
int plugin_monitor_run(const struct plugin_call *call, const struct buf *job_text, int connection,
		       struct error *err);
