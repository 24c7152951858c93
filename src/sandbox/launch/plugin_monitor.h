/* Stands between a plug-in and whoever waits for its events, so that those always end properly. */
#pragma once

#include "launch/plugin_process.h"
#include "wire/job.h"

/*
 * Gives the plug-in a job, and sends `connection` each event that makes sense for it. If the
 * plug-in crashes, hangs or talks nonsense, the events end with that as the reason. The peer
 * cancels by ceasing to send, and so does SIGTERM, which stays blocked. Returns once the plug-in is
 * gone, and fails only for a bad job.
 */
int plugin_monitor_run(const struct plugin_call *call, const struct buf *job_text, int connection,
		       struct error *err);
