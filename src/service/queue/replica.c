#include "queue/replica.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "store/bus.h"
#include "store/nodes.h"

#define HEARTBEAT_INTERVAL SECOND
#define RECONNECT_PAUSE 250

/* Once this many messages are waiting, any more are replaced by one NEWS_ANY. */
#define MAX_OUTBOX 1000

struct replica {
	struct db *db;
	news_listener *listener;
	void *context;
	int wake_fd; /* an eventfd, which wakes the thread */
	pthread_t thread;
	bool started;
	atomic_bool draining, stopping;

	/* Only the thread uses these. */
	struct bus *bus;
	int64_t last_heartbeat;
	int64_t steady_since; /* since when the store has been in reach without a gap */
	bool failing;

	pthread_mutex_t lock; /* guards the outbox */
	struct list outbox;   /* each message is an enum news, then a subject */
};

struct replica *replica_new(struct db *db, const char *url, news_listener *listener, void *context)
{
	struct replica *replica = xcalloc(1, sizeof(*replica));

	*replica = (struct replica){
		.db = db,
		.listener = listener,
		.context = context,
		.wake_fd = -1,
		.bus = bus_new(db, url),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return replica;
}

static void deliver_here(const struct replica *replica, const char *message)
{
	replica->listener(replica->context, (enum news)message[0], message + 1);
}

static void add_to_outbox(struct replica *replica, const char *message)
{
	static const char any[] = { NEWS_ANY, '\0' };
	LOCK(&replica->lock);

	if (replica->outbox.len >= MAX_OUTBOX)
		message = any;
	if (!list_has(&replica->outbox, message))
		list_add(&replica->outbox, message);
	eventfd_write(replica->wake_fd, 1);
}

static void deliver_everywhere(void *replica, const char *message)
{
	deliver_here(replica, message);
	add_to_outbox(replica, message);
}

void replica_tell(struct replica *replica, enum news news, const char *subject)
{
	auto_free char *message = xasprintf("%c%.200s", news, subject);

	db_after_transaction(replica->db, deliver_everywhere, replica, message);
}

static struct list take_outbox(struct replica *replica)
{
	LOCK(&replica->lock);
	struct list taken = replica->outbox;

	replica->outbox = (struct list){ 0 };
	return taken;
}

/* Messages that cannot be sent are dropped. The next connection makes up for them with NEWS_ANY. */
static int exchange_news(struct replica *replica, struct error *err)
{
	auto_list struct list outgoing = { 0 }, incoming = { 0 };
	int fresh = bus_connect(replica->bus, err);

	if (fresh < 0)
		return -1;
	if (fresh) {
		replica->steady_since = monotonic_ms();
		replica_tell(replica, NEWS_ANY, "");
	}
	outgoing = take_outbox(replica);
	if (bus_send(replica->bus, &outgoing, err) < 0 ||
	    bus_receive(replica->bus, &incoming, err) < 0)
		return -1;
	for (size_t i = 0; i < incoming.len; i++)
		deliver_here(replica, incoming.items[i]);
	return 0;
}

/* After an outage of the store every replica has been silent, so they get time to show up first. */
static int remove_dead_replicas(struct replica *replica, struct error *err)
{
	auto_list struct list dead = { 0 };

	if (monotonic_ms() - replica->steady_since < NODE_SILENCE)
		return 0;
	if (nodes_remove_silent(replica->db, NODE_SILENCE, &dead, err) < 0)
		return -1;
	for (size_t i = 0; i < dead.len; i++)
		log_warning("a replica is gone", "replica", dead.items[i]);
	if (dead.len)
		replica_tell(replica, NEWS_ANY, "");
	return 0;
}

static int send_heartbeat(struct replica *replica, struct error *err)
{
	if (node_heartbeat(replica->db, replica->draining, err) < 0)
		return -1;
	if (monotonic_ms() - replica->last_heartbeat > NODE_SILENCE / 2)
		replica->steady_since = monotonic_ms();
	replica->last_heartbeat = monotonic_ms();
	if (remove_dead_replicas(replica, err) < 0 || nodes_free_work(replica->db, err) < 0)
		return -1;
	/* This also picks up a row that falls due while the replica that deferred it is busy. */
	replica->listener(replica->context, NEWS_WORK, "");
	return 0;
}

/* Returns how long to wait, unless there is news. */
static int64_t do_due_tasks(struct replica *replica)
{
	struct error err;
	bool failing = (monotonic_ms() - replica->last_heartbeat >= HEARTBEAT_INTERVAL &&
			send_heartbeat(replica, &err) < 0) ||
		       exchange_news(replica, &err) < 0;

	if (failing && !replica->failing)
		log_error(err.message, "code", err.code);
	if (!failing && replica->failing)
		log_info("the store is back");
	replica->failing = failing;
	return failing ? RECONNECT_PAUSE
		       : MAX(replica->last_heartbeat + HEARTBEAT_INTERVAL - monotonic_ms(), 0);
}

static void *run_replica(void *context)
{
	struct replica *replica = context;

	while (!replica->stopping) {
		int64_t wait_ms = do_due_tasks(replica);
		struct pollfd inputs[] = { { replica->wake_fd, POLLIN },
					   { bus_fd(replica->bus), POLLIN } };
		eventfd_t wakes;

		poll(inputs, replica->failing ? 0 : COUNT(inputs), (int)wait_ms);
		eventfd_read(replica->wake_fd, &wakes);
	}
	return NULL;
}

int replica_start(struct replica *replica, struct error *err)
{
	if ((replica->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
		return error_sys(err, "cannot make an eventfd");
	if (send_heartbeat(replica, err) < 0 || exchange_news(replica, err) < 0)
		return -1;
	if ((errno = pthread_create(&replica->thread, NULL, run_replica, replica)) != 0)
		return error_sys(err, "cannot start a thread");
	replica->started = true;
	log_info("sharing the store", "replica", db_node(replica->db));
	return 0;
}

void replica_drain(struct replica *replica)
{
	struct error ignored; /* the next heartbeat repeats it */

	replica->draining = true;
	if (replica->started)
		node_heartbeat(replica->db, true, &ignored);
}

void replica_stop(struct replica *replica)
{
	struct error err;

	if (!replica->started)
		return;
	replica->started = false;
	replica->stopping = true;
	eventfd_write(replica->wake_fd, 1);
	pthread_join(replica->thread, NULL);
	replica_tell(replica, NEWS_WORK, "");
	if (node_leave(replica->db, &err) < 0 || nodes_free_work(replica->db, &err) < 0 ||
	    exchange_news(replica, &err) < 0)
		log_warning(err.message, "during", "the hand-over to other replicas");
}

void replica_free(struct replica *replica)
{
	if (!replica)
		return;
	bus_free(replica->bus);
	close_fd(&replica->wake_fd);
	list_release(&replica->outbox);

	free(replica);
}
