/* The egress rules, and the one place where a connection leaves on a command's behalf. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "wire/hosts.h"

struct egress {
	const struct list *allowed; /* the step's patterns */
	/* The hosts that the operator allows to have private addresses. Wildcards match nothing. */
	const struct list *private_hosts;
};

/*
 * Returns a connected socket. The name is looked up once, and only if it is allowed, and we connect
 * to the very addresses that were checked. The error is "denied", "unresolved" or "unreachable".
 */
int dial_host(const struct egress *egress, const struct host *host, struct error *err);
