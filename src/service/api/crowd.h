/*
 * Keeps slow and idle clients from starving the rest. Connections, and the memory that bodies take,
 * are rationed among callers who have shown a credential. All others share a lobby for each.
 */
#pragma once

#include <microhttpd.h>

#include "base/error.h"
#include "base/lobby.h"
#include "base/ration.h"
#include "job/policy.h"

struct crowd {
	unsigned max_connections; /* a little more than can be had, so that accepting never stops */
	struct rations requests, bodies;
	struct lobby strangers, strangers_bodies;
};

void crowd_init(struct crowd *crowd, const struct limits *limits);

/* For MHD_OPTION_NOTIFY_CONNECTION. */
void crowd_notice(void *crowd, struct MHD_Connection *connection, void **state,
		  enum MHD_ConnectionNotificationCode code);

/* Counts the connection's request against `caller`, which is NULL for a stranger. */
int crowd_begin(struct MHD_Connection *connection, const char *caller, struct error *err);

int crowd_add_body(struct MHD_Connection *connection, size_t len, struct error *err);
void crowd_drop_body(struct MHD_Connection *connection);

/* The connection is a stranger's again, until its next request. */
void crowd_end(struct MHD_Connection *connection);
