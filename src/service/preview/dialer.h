/* Connections into running steps, through their port sockets. Safe from any thread. */
#pragma once

#include "runs/service.h"
#include "tunnel/port_cache.h"

struct dialer {
	const struct service *service;
	struct port_cache port_cache;
};

/*
 * Returns a socket connected to the run's port. Fails with "preview_expired" once the run is done,
 * and with "preview_not_ready" while nothing listens.
 */
int dialer_connect(struct dialer *dialer, const char *id, struct error *err);

void dialer_release(struct dialer *dialer);
