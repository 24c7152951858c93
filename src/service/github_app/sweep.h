/* Periodic repairs after a missed delivery or a long outage: checks, branches and redeliveries. */
#pragma once

#include "queue/workers.h"

#define SWEEP_WORK "sweep"
#define SWEEP_SUBJECT "app"
#define BRANCHES_WORK "branches"

/* The context of the first is the App, and of the second the service. */
work_handler sweep_handle, sweep_branches;
