/* Asking the runner for something of our own, and waiting for it. Nothing is stored. */
#pragma once

#include "job/result.h"
#include "wire/order.h"

/* `job` may be NULL. */
int runner_call_send(int connection, const struct order *order, const struct job *job,
		     struct error *err);

/* Runs a job to its end. Release `result` in any case. */
int runner_call_run(int connection, const struct order *order, const struct job *job,
		    struct result *result, struct error *err);
