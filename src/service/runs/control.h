/* Cancelling a run, and waiting for it to end. Neither checks who is asking. */
#pragma once

#include "runs/service.h"

/* Asks a run to end. Does nothing to one that is done. */
int run_cancel(struct service *service, const char *id, struct error *err);

/* Loads the run once it is done, the service stops, or `deadline` (monotonic) has come. */
int run_await(struct service *service, const char *id, int64_t deadline, struct run *run,
	      struct error *err);
