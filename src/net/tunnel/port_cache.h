/*
 * Reaches the ports of steps on this machine's runner. Each step has a port socket, which answers a
 * connection by passing back a socket that is connected to the port (see supervisor/port_socket.h).
 * Asking the runner for a port socket takes far longer than using it, so they are cached.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

#define PORT_CACHE_SLOTS 256

/* Starts as zeros. Safe from any thread. */
struct port_cache {
	pthread_mutex_t lock;
	struct port_cache_slot {
		char *run; /* NULL if the slot is empty */
		int port_socket;
	} slots[PORT_CACHE_SLOTS];
};

/* Connects to the run's port socket if that is cached. Returns the connection, or -1. */
int port_cache_connect(struct port_cache *cache, const char *run);

/* The same, but first fetches the port socket over `runner`, a new connection to the runner. */
int port_cache_fetch(struct port_cache *cache, int runner, const char *run);

/* Returns a socket connected to the step's port, given what either of those returned. */
int port_receive_server(int control, struct error *err);

void port_cache_release(struct port_cache *cache);
