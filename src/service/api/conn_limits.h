/*
 * Keeps slow and idle clients from starving the rest. Connections, and the memory that bodies take,
 * are rationed among callers who have shown a credential. All others share a lobby for each.
 */
#pragma once

#include <microhttpd.h>

#include "base/error.h"
#include "base/fair_share.h"
#include "base/unauth_slots.h"
#include "job/policy.h"

struct conn_limits {
	unsigned max_connections; /* a little more than can be had, so that accepting never stops */
	struct fair_share requests, bodies;
	struct unauth_slots unauth, unauth_bodies;
};

void conn_limits_init(struct conn_limits *conn_limits, const struct limits *limits);

/* For MHD_OPTION_NOTIFY_CONNECTION. */
void conn_limits_notify(void *conn_limits, struct MHD_Connection *connection, void **state,
			enum MHD_ConnectionNotificationCode code);

/* Counts the connection's request against `caller`, which is NULL for a stranger. */
int conn_limits_begin(struct MHD_Connection *connection, const char *caller, struct error *err);

int conn_limits_add_body(struct MHD_Connection *connection, size_t len, struct error *err);
void conn_limits_drop_body(struct MHD_Connection *connection);

/* The connection is a stranger's again, until its next request. */
void conn_limits_end(struct MHD_Connection *connection);
