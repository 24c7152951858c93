/* Accepting a request: it is checked and stored as a run, which a worker then starts. */
#pragma once

#include "runs/admit.h"

/* Stores a new run durably, or finds the one that the idempotency key made before, and loads it. */
int run_submit(struct service *service, const struct submission *submission, struct run *run,
	       struct error *err);
