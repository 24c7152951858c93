#include "api/conn_limits.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"

#define MAX_REQUESTS 8192
#define MAX_UNAUTH 2048

#define LEAST_FOR_BODIES ((int64_t)128 << 20)
#define LEAST_FOR_UNAUTH_BODIES ((int64_t)64 << 20)

/* A connection. */
struct client {
	struct conn_limits *conn_limits;
	struct unauth_conn slot, body_slot;
	char *caller;
	int64_t body_bytes; /* of the caller's ration */
};

void conn_limits_init(struct conn_limits *conn_limits, const struct limits *limits)
{
	struct rlimit files = { RLIM_INFINITY };
	unsigned requests, strangers;

	/* Clients must not take the descriptors that the store and the providers need. */
	getrlimit(RLIMIT_NOFILE, &files);
	requests = (unsigned)MIN(MAX_REQUESTS, files.rlim_cur / 2);
	strangers = (unsigned)MIN(MAX_UNAUTH, files.rlim_cur / 8);
	conn_limits->max_connections = requests + strangers + strangers / 4;
	fair_share_init(&conn_limits->requests, requests);
	unauth_slots_init(&conn_limits->unauth, strangers);
	fair_share_init(&conn_limits->bodies, MAX(LEAST_FOR_BODIES, 2 * limits->request_size));
	unauth_slots_init(&conn_limits->unauth_bodies,
			  MAX(LEAST_FOR_UNAUTH_BODIES, 2 * limits->webhook_size));
}

void conn_limits_notify(void *conn_limits, struct MHD_Connection *connection, void **state,
			enum MHD_ConnectionNotificationCode code)
{
	struct client *client = *state;

	if (code == MHD_CONNECTION_NOTIFY_STARTED) {
		int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				 ->connect_fd;

		client = *state = xcalloc(1, sizeof(*client));
		*client = (struct client){ conn_limits, { fd }, { fd } };
		unauth_slots_add(&client->conn_limits->unauth, &client->slot, 1);
	} else if (client) {
		unauth_slots_remove(&client->conn_limits->unauth, &client->slot);
		free_pointer(state);
	}
}

static struct client *client_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static void go_to_back(struct client *client)
{
	unauth_slots_remove(&client->conn_limits->unauth, &client->slot);
	unauth_slots_add(&client->conn_limits->unauth, &client->slot, 1);
}

int conn_limits_begin(struct MHD_Connection *connection, const char *caller, struct error *err)
{
	struct client *client = client_of(connection);

	if (!caller) {
		go_to_back(client);
		return 0;
	}
	if (!fair_share_take(&client->conn_limits->requests, caller, 1))
		return error_retry(err, ERR_BUSY, SECOND,
				   "you have too many requests and streams open; close some");
	client->caller = xstrdup(caller);
	unauth_slots_remove(&client->conn_limits->unauth, &client->slot);
	return 0;
}

int conn_limits_add_body(struct MHD_Connection *connection, size_t len, struct error *err)
{
	struct client *client = client_of(connection);

	if (!client->caller) {
		unauth_slots_add(&client->conn_limits->unauth_bodies, &client->body_slot,
				 (int64_t)len);
		return 0;
	}
	if (!fair_share_take(&client->conn_limits->bodies, client->caller, (int64_t)len))
		return error_retry(err, ERR_BUSY, SECOND,
				   "too many large requests are arriving at once; try again");
	client->body_bytes += (int64_t)len;
	return 0;
}

void conn_limits_drop_body(struct MHD_Connection *connection)
{
	struct client *client = client_of(connection);

	unauth_slots_remove(&client->conn_limits->unauth_bodies, &client->body_slot);
	fair_share_give_back(&client->conn_limits->bodies, client->caller, client->body_bytes);
	client->body_bytes = 0;
}

void conn_limits_end(struct MHD_Connection *connection)
{
	struct client *client = client_of(connection);

	conn_limits_drop_body(connection);
	if (!client->caller)
		return;
	fair_share_give_back(&client->conn_limits->requests, client->caller, 1);
	free_pointer(&client->caller);
	go_to_back(client);
}
