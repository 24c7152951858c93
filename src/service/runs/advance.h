/*
 * A run's life, one step for each claim of its row in the work table:
 *
 *   admit ──▶ wait for a slot ──▶ carry, as often as the provider asks ──▶ finish ──▶ clean
 *
 * Anything that ends the run early goes straight to finish.
 */
#pragma once

#include "runs/service.h"

/* The context is the service. */
work_handler advance_run;

/*
 * Adds the work of a new run and takes its first step at once, for a run whose first step needs no
 * network. `opening` is the transaction that made the run, and this commits it: if the job can
 * start, together with the record that it has. So no crash can leave the one without the other.
 */
int advance_new_run(struct service *service, const char *id, struct transaction *opening,
		    struct error *err);
