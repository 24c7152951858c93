/* The doors of the steps on this machine's runner; see supervisor/port_socket.h. Safe from any
 * thread. */
#pragma once

#include <pthread.h>

#include "base/error.h"

#define PORT_CACHE_SLOTS 256

/* Asking the runner for a door takes far longer than using it, so they are kept. Starts as zeros.
 */
struct port_cache {
	pthread_mutex_t lock;
	struct port_cache_slot {
		char *run; /* NULL if the slot is empty */
		int door;
	} slots[PORT_CACHE_SLOTS];
};

/* Rings at a door that was kept. Returns the connection to it, or -1. */
int port_cache_connect(struct port_cache *cache, const char *run);

/* The same for a door that is first borrowed over `runner`, a new connection to the runner. */
int port_cache_fetch(struct port_cache *cache, int runner, const char *run);

/* Returns a socket connected to the step's port, given what either of those returned. */
int port_receive_server(int control, struct error *err);

void port_cache_release(struct port_cache *cache);
