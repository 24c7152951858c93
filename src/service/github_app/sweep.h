/* Every so often, puts right what a missed delivery or a long outage has left undone. */
#pragma once

#include "queue/workers.h"

#define SWEEP_WORK "sweep"
#define SWEEP_SUBJECT "app"
#define BRANCHES_WORK "branches"

/* The context of the first is the App, and of the second the service. */
work_handler sweep_handle, sweep_branches;
