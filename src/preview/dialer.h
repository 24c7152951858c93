/* Connections into running steps, through their doors. Safe from any thread. */
#pragma once

#include "engine/engine.h"

#define DIALER_SLOTS 256

/* Asking the runner for a door takes far longer than using it, so they are kept. */
struct dialer {
	const struct engine *engine;
	pthread_mutex_t lock;
	struct dialer_slot {
		char *run; /* NULL if the slot is empty */
		int door;
	} slots[DIALER_SLOTS];
};

/*
 * Returns a socket connected to the run's port. Fails with "preview_expired" once the run is done,
 * and with "preview_not_ready" while nothing listens.
 */
int dialer_connect(struct dialer *dialer, const char *run, struct error *err);

void dialer_release(struct dialer *dialer);
