#include "api/crowd.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"

#define MAX_REQUESTS 8192
#define MAX_STRANGERS 2048

#define LEAST_FOR_BODIES ((int64_t)128 << 20)
#define LEAST_FOR_STRANGERS_BODIES ((int64_t)64 << 20)

/* A connection. */
struct client {
	struct crowd *crowd;
	struct lobby_guest guest, body_guest;
	char *caller;
	int64_t body_bytes; /* of the caller's ration */
};

void crowd_init(struct crowd *crowd, const struct limits *limits)
{
	struct rlimit files = { RLIM_INFINITY };
	unsigned requests, strangers;

	/* Clients must not take the descriptors that the store and the providers need. */
	getrlimit(RLIMIT_NOFILE, &files);
	requests = (unsigned)MIN(MAX_REQUESTS, files.rlim_cur / 2);
	strangers = (unsigned)MIN(MAX_STRANGERS, files.rlim_cur / 8);
	crowd->max_connections = requests + strangers + strangers / 4;
	rations_init(&crowd->requests, requests);
	lobby_init(&crowd->strangers, strangers);
	rations_init(&crowd->bodies, MAX(LEAST_FOR_BODIES, 2 * limits->request_size));
	lobby_init(&crowd->strangers_bodies,
		   MAX(LEAST_FOR_STRANGERS_BODIES, 2 * limits->webhook_size));
}

void crowd_notice(void *crowd, struct MHD_Connection *connection, void **state,
		  enum MHD_ConnectionNotificationCode code)
{
	struct client *client = *state;

	if (code == MHD_CONNECTION_NOTIFY_STARTED) {
		int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				 ->connect_fd;

		client = *state = xcalloc(1, sizeof(*client));
		*client = (struct client){ crowd, { fd }, { fd } };
		lobby_add(&client->crowd->strangers, &client->guest, 1);
	} else if (client) {
		lobby_leave(&client->crowd->strangers, &client->guest);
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
	lobby_leave(&client->crowd->strangers, &client->guest);
	lobby_add(&client->crowd->strangers, &client->guest, 1);
}

int crowd_begin(struct MHD_Connection *connection, const char *caller, struct error *err)
{
	struct client *client = client_of(connection);

	if (!caller) {
		go_to_back(client);
		return 0;
	}
	if (!rations_take(&client->crowd->requests, caller, 1))
		return error_retry(err, ERR_BUSY, SECOND,
				   "you have too many requests and streams open; close some");
	client->caller = xstrdup(caller);
	lobby_leave(&client->crowd->strangers, &client->guest);
	return 0;
}

int crowd_add_body(struct MHD_Connection *connection, size_t len, struct error *err)
{
	struct client *client = client_of(connection);

	if (!client->caller) {
		lobby_add(&client->crowd->strangers_bodies, &client->body_guest, (int64_t)len);
		return 0;
	}
	if (!rations_take(&client->crowd->bodies, client->caller, (int64_t)len))
		return error_retry(err, ERR_BUSY, SECOND,
				   "too many large requests are arriving at once; try again");
	client->body_bytes += (int64_t)len;
	return 0;
}

void crowd_drop_body(struct MHD_Connection *connection)
{
	struct client *client = client_of(connection);

	lobby_leave(&client->crowd->strangers_bodies, &client->body_guest);
	rations_give_back(&client->crowd->bodies, client->caller, client->body_bytes);
	client->body_bytes = 0;
}

void crowd_end(struct MHD_Connection *connection)
{
	struct client *client = client_of(connection);

	crowd_drop_body(connection);
	if (!client->caller)
		return;
	rations_give_back(&client->crowd->requests, client->caller, 1);
	free_pointer(&client->caller);
	go_to_back(client);
}
