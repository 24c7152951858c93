/* The recurring work that deletes whatever is older than limits.retention. */
#pragma once

#include "queue/workers.h"

#define EXPIRY_WORK "expiry"
#define EXPIRY_SUBJECT "store"

/* The context is the service. */
work_handler retention_enforce;
