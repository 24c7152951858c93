/*
 * The egress proxy: a step's only way out. Its socket is made inside the jail's network namespace,
 * and served from outside by processes with no privilege, which all die with the step.
 */
#pragma once

#include "supervisor/channel.h"
#include "supervisor/dial.h"
#include "supervisor/process.h"

/* Below the ephemeral ports, and not one that a project's own tests are likely to want. */
#define PROXY_ADDRESS "127.0.0.1"
#define PROXY_PORT 31280

/* There is no proxy if both descriptors are -1. */
struct proxy {
	int process; /* a pidfd */
	int messages;
	struct list contacted;
	struct list denied;
};

/* Inside the jail: returns the listening socket. */
int proxy_listen(struct error *err);

/* Release `proxy` whether or not this succeeds. */
int proxy_start(struct proxy *proxy, int listener, const struct egress *egress,
		const struct identity *identity, struct error *err);

/* Without waiting, sends an event for each host that is new. */
void proxy_report(struct proxy *proxy, struct channel *channel, int step);

void proxy_release(struct proxy *proxy);
