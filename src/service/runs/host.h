/*
 * The service's side of `struct provider_host`: what providers call to store and announce events.
 */
#pragma once

#include "runs/service.h"

struct run_host {
	struct service *service;

	/* For a provider that stores events from a worker, which comes back after a failure. */
	struct provider_host plain;

	/*
	 * For one that reads them from a socket, and cannot read them twice. While a shared store
	 * is away, this keeps trying. The job goes on meanwhile, until its output has filled the
	 * socket.
	 */
	struct provider_host retrying;

	/* When to stop that (monotonic), or 0 until the service is stopping. */
	_Atomic int64_t retry_deadline;
};

void run_host_init(struct run_host *host, struct service *service);
