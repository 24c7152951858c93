#include "api/conn_limits.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"

#define MAX_REQUESTS 8192
#define MAX_UNAUTH 2048
#define MAX_IDLE 2048

#define LEAST_FOR_BODIES ((int64_t)128 << 20)
#define LEAST_FOR_UNAUTH_BODIES ((int64_t)64 << 20)

/* The holder of the share that conn_limits_hold() uses. No caller has this name. */
#define UNVERIFIED "unverified"

struct conn_usage {
	struct conn_limits *limits;
	struct unauth_conn slot, body_slot, idle_slot;
	bool held;
	char *caller;
	size_t body_bytes; /* counted against the caller if there is one, and else in `body_slot` */
};

void conn_limits_init(struct conn_limits *limits, const struct limits *policy)
{
	struct rlimit files = { RLIM_INFINITY };
	unsigned requests, unauth, idle;

	/* Clients must not take the descriptors that the store and the providers need. */
	getrlimit(RLIMIT_NOFILE, &files);
	requests = (unsigned)MIN(MAX_REQUESTS, files.rlim_cur / 2);
	unauth = (unsigned)MIN(MAX_UNAUTH, files.rlim_cur / 8);
	idle = (unsigned)MIN(MAX_IDLE, files.rlim_cur / 16);
	limits->max_connections = requests + unauth + idle + unauth / 4;
	fair_share_init(&limits->requests, requests);
	unauth_slots_init(&limits->unauth, unauth);
	unauth_slots_init(&limits->idle, idle);
	fair_share_init(&limits->bodies, MAX(LEAST_FOR_BODIES, 2 * policy->request_size));
	unauth_slots_init(&limits->unauth_bodies,
			  MAX(LEAST_FOR_UNAUTH_BODIES, 2 * policy->webhook_size));
}

static void become_newest_unauth(struct conn_usage *usage)
{
	unauth_slots_remove(&usage->limits->unauth, &usage->slot);
	unauth_slots_add(&usage->limits->unauth, &usage->slot, 1);
}

void conn_limits_notify(void *limits, struct MHD_Connection *connection, void **state,
			enum MHD_ConnectionNotificationCode code)
{
	struct conn_usage *usage = *state;

	if (code == MHD_CONNECTION_NOTIFY_STARTED) {
		int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				 ->connect_fd;

		usage = *state = xcalloc(1, sizeof(*usage));
		*usage = (struct conn_usage){ limits, { fd }, { fd }, { fd } };
		become_newest_unauth(usage);
	} else if (usage) {
		unauth_slots_remove(&usage->limits->unauth, &usage->slot);
		unauth_slots_remove(&usage->limits->idle, &usage->idle_slot);
		free_pointer(state);
	}
}

struct conn_usage *conn_limits_usage(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

void conn_limits_begin(struct conn_usage *usage)
{
	unauth_slots_remove(&usage->limits->idle, &usage->idle_slot);
	become_newest_unauth(usage);
}

int conn_limits_hold(struct conn_usage *usage, struct error *err)
{
	if (usage->caller)
		return 0;
	if (!fair_share_take(&usage->limits->requests, UNVERIFIED, 1))
		return error_retry(err, ERR_BUSY, SECOND,
				   "too many requests are waiting to be checked; try again");
	usage->held = true;
	unauth_slots_remove(&usage->limits->unauth, &usage->slot);
	unauth_slots_remove(&usage->limits->unauth_bodies, &usage->body_slot);
	return 0;
}

static void give_back_hold(struct conn_usage *usage)
{
	if (usage->held)
		fair_share_give_back(&usage->limits->requests, UNVERIFIED, 1);
	usage->held = false;
}

void conn_limits_unhold(struct conn_usage *usage)
{
	give_back_hold(usage);
	if (!usage->caller)
		become_newest_unauth(usage);
}

int conn_limits_charge(struct conn_usage *usage, const char *caller, struct error *err)
{
	size_t body_bytes = usage->body_bytes;

	give_back_hold(usage);
	if (!fair_share_take(&usage->limits->requests, caller, 1))
		return error_retry(err, ERR_BUSY, SECOND,
				   "you have too many requests and streams open; close some");
	conn_limits_drop_body(usage);
	usage->caller = xstrdup(caller);
	unauth_slots_remove(&usage->limits->unauth, &usage->slot);
	return body_bytes ? conn_limits_add_body(usage, body_bytes, err) : 0;
}

int conn_limits_add_body(struct conn_usage *usage, size_t len, struct error *err)
{
	if (!usage->caller)
		unauth_slots_add(&usage->limits->unauth_bodies, &usage->body_slot, (int64_t)len);
	else if (!fair_share_take(&usage->limits->bodies, usage->caller, (int64_t)len))
		return error_retry(err, ERR_BUSY, SECOND,
				   "too many large requests are arriving at once; try again");
	usage->body_bytes += len;
	return 0;
}

void conn_limits_drop_body(struct conn_usage *usage)
{
	if (!usage->body_bytes)
		return;
	if (usage->caller)
		fair_share_give_back(&usage->limits->bodies, usage->caller,
				     (int64_t)usage->body_bytes);
	else
		unauth_slots_remove(&usage->limits->unauth_bodies, &usage->body_slot);
	usage->body_bytes = 0;
}

void conn_limits_end(struct conn_usage *usage)
{
	conn_limits_drop_body(usage);
	if (!usage->caller)
		return;
	fair_share_give_back(&usage->limits->requests, usage->caller, 1);
	free_pointer(&usage->caller);
	unauth_slots_add(&usage->limits->idle, &usage->idle_slot, 1);
}
