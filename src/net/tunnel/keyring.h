/* The doors of the steps on this machine's runner; see supervisor/port_socket.h. Safe from any
 * thread. */
#pragma once

#include <pthread.h>

#include "base/error.h"

#define KEYRING_SLOTS 256

/* Asking the runner for a door takes far longer than using it, so they are kept. Starts as zeros.
 */
struct keyring {
	pthread_mutex_t lock;
	struct keyring_slot {
		char *run; /* NULL if the slot is empty */
		int door;
	} slots[KEYRING_SLOTS];
};

/* Rings at a door that was kept. Returns the connection to it, or -1. */
int keyring_ring(struct keyring *keyring, const char *run);

/* The same for a door that is first borrowed over `runner`, a new connection to the runner. */
int keyring_borrow(struct keyring *keyring, int runner, const char *run);

/* Returns a socket connected to the step's port, given what either of those returned. */
int keyring_enter(int bell, struct error *err);

void keyring_release(struct keyring *keyring);
