/* Work that the service gives a runner for its own purposes, outside any run. Nothing is stored. */
#pragma once

#include "job/result.h"
#include "wire/order.h"

/* Sends the order, and `job` unless that is NULL. The caller reads the reply. */
int runner_call_send(int connection, const struct order *order, const struct job *job,
		     struct error *err);

/* Runs a job to its end. Release `result` in any case. */
int runner_call_run(int connection, const struct order *order, const struct job *job,
		    struct result *result, struct error *err);
