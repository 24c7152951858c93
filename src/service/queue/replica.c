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

#define BEAT SECOND
#define RECONNECT_PAUSE 250

/* Beyond this many, messages give way to one that says to look at everything. */
#define MAX_OUTBOX 1000

struct replica {
	struct db *db;
	news_listener *listener;
	void *context;
	int bell; /* an eventfd, which wakes the thread */
	pthread_t thread;
	bool started;
	atomic_bool draining, stopping;

	/* The thread's own. */
	struct bus *bus;
	int64_t last_beat, steady_since;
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
		.bell = -1,
		.bus = bus_new(db, url),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return replica;
}

static void hear(const struct replica *replica, const char *message)
{
	replica->listener(replica->context, (enum news)message[0], message + 1);
}

static void post(struct replica *replica, const char *message)
{
	static const char any[] = { NEWS_ANY, '\0' };
	LOCK(&replica->lock);

	if (replica->outbox.len >= MAX_OUTBOX)
		message = any;
	if (!list_has(&replica->outbox, message))
		list_add(&replica->outbox, message);
	eventfd_write(replica->bell, 1);
}

static void spread(void *replica, const char *message)
{
	hear(replica, message);
	post(replica, message);
}

void replica_tell(struct replica *replica, enum news news, const char *subject)
{
	auto_free char *message = xasprintf("%c%.200s", news, subject);

	db_after_transaction(replica->db, spread, replica, message);
}

static struct list take_outbox(struct replica *replica)
{
	LOCK(&replica->lock);
	struct list taken = replica->outbox;

	replica->outbox = (struct list){ 0 };
	return taken;
}

/* What could not be sent is dropped: the next connection starts by making up for that. */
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
		hear(replica, incoming.items[i]);
	return 0;
}

/* Silence means death only to one who was listening: after an outage, all have been silent. */
static int bury_the_dead(struct replica *replica, struct error *err)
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

static int beat(struct replica *replica, struct error *err)
{
	if (node_heartbeat(replica->db, replica->draining, err) < 0)
		return -1;
	if (monotonic_ms() - replica->last_beat > NODE_SILENCE / 2)
		replica->steady_since = monotonic_ms();
	replica->last_beat = monotonic_ms();
	if (bury_the_dead(replica, err) < 0 || nodes_free_work(replica->db, err) < 0)
		return -1;
	/* Also for a row that falls due while the replica that put it off has no worker free. */
	replica->listener(replica->context, NEWS_WORK, "");
	return 0;
}

/* Returns how long to wait, unless there is news. */
static int64_t take_turn(struct replica *replica)
{
	struct error err;
	bool failing = (monotonic_ms() - replica->last_beat >= BEAT && beat(replica, &err) < 0) ||
		       exchange_news(replica, &err) < 0;

	if (failing && !replica->failing)
		log_error(err.message, "code", err.code);
	if (!failing && replica->failing)
		log_info("the store is back");
	replica->failing = failing;
	return failing ? RECONNECT_PAUSE : MAX(replica->last_beat + BEAT - monotonic_ms(), 0);
}

static void *run_replica(void *context)
{
	struct replica *replica = context;

	while (!replica->stopping) {
		int64_t wait_ms = take_turn(replica);
		struct pollfd inputs[] = { { replica->bell, POLLIN },
					   { bus_fd(replica->bus), POLLIN } };
		eventfd_t rings;

		poll(inputs, replica->failing ? 0 : COUNT(inputs), (int)wait_ms);
		eventfd_read(replica->bell, &rings);
	}
	return NULL;
}

int replica_start(struct replica *replica, struct error *err)
{
	if ((replica->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
		return error_sys(err, "cannot make an eventfd");
	if (beat(replica, err) < 0 || exchange_news(replica, err) < 0)
		return -1;
	if ((errno = pthread_create(&replica->thread, NULL, run_replica, replica)) != 0)
		return error_sys(err, "cannot start a thread");
	replica->started = true;
	log_info("sharing the store", "replica", db_node(replica->db));
	return 0;
}

void replica_drain(struct replica *replica)
{
	struct error ignored; /* the next beat says it again */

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
	eventfd_write(replica->bell, 1);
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
	close_fd(&replica->bell);
	list_release(&replica->outbox);

	free(replica);
}
