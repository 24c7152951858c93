/* Asking the runner for something of our own, and waiting for it. Nothing is stored. */
#pragma once

#include "job/result.h"
#include "wire/order.h"

/* Returns the connection. `job` may be NULL, and so may `socket_path` if there is no runner. */
int errand_send(const char *socket_path, const struct order *order, const struct job *job,
		struct error *err);

/* Runs a job to its end. Release `result` in any case. */
int errand_run(const char *socket_path, const struct order *order, const struct job *job,
	       struct result *result, struct error *err);
