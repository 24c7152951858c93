/* What a completed workflow run tells us: the job's events, or else why there are none. */
#pragma once

#include "actions/pass.h"

/* For a pass that has its `workflow_run`. Ends the run, unless the log may yet appear. */
int collect_outcome(struct actions_pass *pass, struct error *err);
