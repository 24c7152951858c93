/*
 * Keeps slow and idle clients from starving the rest. Callers who have shown a credential each get
 * a fair share of the connections, and of the memory that bodies take. All other connections
 * compete for a separate allowance of each, in which the oldest is closed first.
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

	/*
	 * Connections that are kept alive after an authenticated request. They are not in `unauth`,
	 * because when thousands of streams end at once, they would push out every new connection
	 * before its request had been read.
	 */
	struct unauth_slots idle;
};

/* What one connection has taken. For whichever thread has its exchange. */
struct conn_usage;

void conn_limits_init(struct conn_limits *limits, const struct limits *policy);

/* For MHD_OPTION_NOTIFY_CONNECTION. */
void conn_limits_notify(void *limits, struct MHD_Connection *connection, void **state,
			enum MHD_ConnectionNotificationCode code);

struct conn_usage *conn_limits_usage(struct MHD_Connection *connection);

/* A request has begun, which makes its connection the newest of the unauthenticated. */
void conn_limits_begin(struct conn_usage *usage);

/*
 * Closing a suspended connection frees nothing until it is resumed. So between these two calls, one
 * that has no caller yet is not closed, and counts against a share that all such have in common.
 * That share is also all that limits the memory of their bodies, so these must be small.
 */
int conn_limits_hold(struct conn_usage *usage, struct error *err);
void conn_limits_unhold(struct conn_usage *usage);

/* Counts the request, and its body so far, against `caller`. Fails with "busy". */
int conn_limits_charge(struct conn_usage *usage, const char *caller, struct error *err);

int conn_limits_add_body(struct conn_usage *usage, size_t len, struct error *err);
void conn_limits_drop_body(struct conn_usage *usage);

/* Gives back all that the request took. */
void conn_limits_end(struct conn_usage *usage);
