/* The listener for previews. It shares no port, and no code that reads a token, with the API. */
#pragma once

#include <stdatomic.h>

#include "base/fair_share.h"
#include "base/unauth_slots.h"
#include "preview/dialer.h"

/* All zeros is one that has not started. */
struct gateway {
	struct dialer dialer;
	struct fair_share connections; /* by run */
	struct unauth_slots unauth;    /* connections that have not named a valid preview */
	bool started;
	pthread_t thread;
	int listener;
	int stop; /* becomes readable when its threads must return */
	atomic_int threads;
};

/* Takes `listener`, which must not block. */
int gateway_start(struct gateway *gateway, const struct service *service, int listener,
		  struct error *err);

/* Hangs up on every client. */
void gateway_release(struct gateway *gateway);
