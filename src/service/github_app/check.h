/* Keeps a check run on GitHub in step with a row of the checks table, and with its run. */
#pragma once

#include "queue/workers.h"
#include "store/checks.h"

#define CHECK_WORK "check"

/* The context is the service. A check has its run's id, so the run's ending wakes it. */
work_handler check_handle;
