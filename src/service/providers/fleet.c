#include "providers/fleet.h"

#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unix.h"
#include "tunnel/pump.h"
#include "tunnel/thread_group.h"
#include "tunnel/tunnel.h"

/* A runner that was slow to fail is left alone for a while, or every worker would wait on it. */
#define SLOW_FAILURE SECOND
#define RETRY_DELAY (15 * SECOND)

/* How long a connection's thread waits for the runner to close, once we have closed our end. */
#define LINGER SECOND

struct remote {
	char *name;
	const char *address;

	/* Guarded by the fleet's lock. */
	int64_t load; /* how many connections we have to it, not counting previews */
	int64_t retry_at;
	bool away;
	struct error fault; /* why it is away */
};

struct fleet {
	char *socket_path;
	struct remote *remotes;
	size_t count;
	SSL_CTX *context;
	struct thread_group threads; /* ready if there are remotes */
	pthread_mutex_t lock;
};

/* A connection to a remote runner, as its thread has it. */
struct remote_conn {
	struct fleet *fleet;
	struct remote *remote;
	int64_t weight; /* in the runner's load */
	SSL *tls;
	int plain;
};

static int add_remotes(struct fleet *fleet, const struct runners_config *config, struct error *err)
{
	if (tls_context_new(config->identity_file, ROLE_SERVICE, &fleet->context, err) < 0)
		return error_wrap(err, "runners.identity_file");
	if (thread_group_init(&fleet->threads, err) < 0)
		return -1;
	for (size_t i = 0; i < config->addresses.len; i++) {
		const char *pair = config->addresses.items[i];
		char *name = pair_name(pair);

		*append(fleet->remotes, fleet->count) =
			(struct remote){ name, pair + strlen(name) + 1 };
	}
	return 0;
}

int fleet_new(const char *socket_path, const struct runners_config *remote, struct fleet **fleet,
	      struct error *err)
{
	*fleet = xcalloc(1, sizeof(**fleet));
	(*fleet)->socket_path = xstrdup(socket_path);
	pthread_mutex_init(&(*fleet)->lock, NULL);
	if (!remote || !remote->addresses.len || add_remotes(*fleet, remote, err) == 0)
		return 0;
	fleet_free(steal(*fleet));
	return -1;
}

bool fleet_is_remote(const struct fleet *fleet)
{
	return fleet && fleet->count;
}

int64_t fleet_available(struct fleet *fleet)
{
	LOCK(&fleet->lock);
	int64_t answering = 0;

	for (size_t i = 0; i < fleet->count; i++)
		answering += !fleet->remotes[i].away;
	return MAX(answering, 1);
}

/* The caller holds the lock. */
static struct remote_conn *conn_new(struct fleet *fleet, struct remote *remote, int64_t weight)
{
	struct remote_conn *conn = xcalloc(1, sizeof(*conn));

	*conn = (struct remote_conn){ fleet, remote, weight, .plain = -1 };
	remote->load += weight;
	return conn;
}

static void conn_free(struct remote_conn *conn)
{
	LOCK(&conn->fleet->lock);

	conn->remote->load -= conn->weight;
	close_fd(&conn->plain);
	tls_release(&conn->tls);
	free(conn);
}

static void run_conn(void *context)
{
	struct remote_conn *conn = context;

	pump(conn->tls, conn->plain, conn->fleet->threads.stop, LINGER);
	conn_free(conn);
}

static int check_retry_is_due(const struct remote_conn *conn, struct error *err)
{
	LOCK(&conn->fleet->lock);

	if (monotonic_ms() >= conn->remote->retry_at)
		return 0;
	*err = conn->remote->fault;
	return -1;
}

/* `fault` is NULL if the runner answered. */
static void note_answer(const struct remote_conn *conn, const struct error *fault, int64_t began)
{
	LOCK(&conn->fleet->lock);
	struct remote *remote = conn->remote;
	int64_t now = monotonic_ms();

	if (fault && !remote->away)
		log_warning(fault->message, "code", fault->code, "runner", remote->name);
	if (!fault && remote->away)
		log_info("a runner is back", "runner", remote->name);
	if (fault)
		remote->fault = *fault;
	remote->away = fault != NULL;
	remote->retry_at = fault && now - began >= SLOW_FAILURE ? now + RETRY_DELAY : 0;
}

static int dial(struct remote_conn *conn, const char *run, struct error *err)
{
	const struct remote *remote = conn->remote;
	int64_t began = monotonic_ms();
	int status = tunnel_open(conn->fleet->context, remote->name, remote->address, run,
				 &conn->tls, err);
	bool away = status < 0 && !error_is(err, ERR_PREVIEW_NOT_READY);

	if (away)
		error_fill(err, ERR_RUNNER_UNAVAILABLE, 1, "the runner '%s' at %s is away: %s",
			   remote->name, remote->address, err->message);
	note_answer(conn, away ? err : NULL, began);
	return status;
}

static int start_pump(struct remote_conn *conn, struct error *err)
{
	auto_close int ours = -1;

	if (make_socket_pair(SOCK_STREAM, &ours, &conn->plain, err) < 0)
		return -1;
	return thread_group_start(&conn->fleet->threads, run_conn, conn, err) < 0 ? -1
										  : steal_fd(&ours);
}

/* Takes over `conn`, and returns the connection. */
static int open_conn(struct remote_conn *conn, const char *run, struct error *err)
{
	int fd = -1;

	if (check_retry_is_due(conn, err) < 0 || dial(conn, run, err) < 0 ||
	    (fd = start_pump(conn, err)) < 0)
		conn_free(conn);
	return fd;
}

static struct remote_conn *conn_by_name(struct fleet *fleet, const char *name, int64_t weight)
{
	LOCK(&fleet->lock);

	for (size_t i = 0; i < fleet->count; i++)
		if (streq(fleet->remotes[i].name, name))
			return conn_new(fleet, &fleet->remotes[i], weight);
	return NULL;
}

int fleet_connect_port(struct fleet *fleet, const char *runner, const char *run, struct error *err)
{
	struct remote_conn *conn = fleet ? conn_by_name(fleet, runner, !run) : NULL;

	if (!conn)
		return error_retry(err, ERR_RUNNER_UNAVAILABLE, 1,
				   "the runner '%s' is no longer in runners.addresses", runner);
	return open_conn(conn, run, err);
}

int fleet_connect(struct fleet *fleet, const char *runner, struct error *err)
{
	int fd;

	if (runner)
		return fleet_connect_port(fleet, runner, NULL, err);
	if (!fleet)
		return error_set(err, ERR_NOT_CONFIGURED, "workspaces need a runner");
	if (!fleet->socket_path)
		return error_retry(
			err, ERR_RUNNER_UNAVAILABLE, 1,
			"the service's own runner is not started while runners.addresses is set; name one in sandbox.runner_socket");
	if (unix_connect(fleet->socket_path, &fd, err) < 0)
		return error_retry(err, ERR_RUNNER_UNAVAILABLE, 1,
				   "%s; check that `ranproof runner` is running", err->message);
	return fd;
}

/*
 * Ties are broken at random, so that replicas do not all favour one. Some runner must be untried.
 */
static struct remote_conn *conn_least_busy(struct fleet *fleet, bool *tried)
{
	LOCK(&fleet->lock);
	size_t best = fleet->count, first;

	if (getrandom(&first, sizeof(first), 0) != sizeof(first))
		first = 0;
	for (size_t n = 0; n < fleet->count; n++) {
		size_t i = (first % fleet->count + n) % fleet->count;

		if (!tried[i] &&
		    (best == fleet->count || fleet->remotes[i].load < fleet->remotes[best].load))
			best = i;
	}
	tried[best] = true;
	return conn_new(fleet, &fleet->remotes[best], 1);
}

int fleet_connect_any(struct fleet *fleet, const char **runner, struct error *err)
{
	auto_free bool *tried = NULL;

	*runner = NULL;
	if (!fleet_is_remote(fleet))
		return fleet_connect(fleet, NULL, err);
	tried = xcalloc(fleet->count, sizeof(*tried));
	for (size_t i = 0; i < fleet->count; i++) {
		struct remote_conn *conn = conn_least_busy(fleet, tried);
		int fd;

		*runner = conn->remote->name;
		if ((fd = open_conn(conn, NULL, err)) >= 0)
			return fd;
	}
	return fleet->count > 1 ? error_wrap(err, "no runner answers") : -1;
}

void fleet_free(struct fleet *fleet)
{
	if (!fleet)
		return;
	if (fleet->count)
		thread_group_finish(&fleet->threads, 0);
	for (size_t i = 0; i < fleet->count; i++)
		free(fleet->remotes[i].name);
	SSL_CTX_free(fleet->context);
	free(fleet->remotes);
	free(fleet->socket_path);
	free(fleet);
}
