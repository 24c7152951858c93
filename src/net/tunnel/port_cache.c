#include "tunnel/port_cache.h"

#include <fcntl.h>
#include <poll.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/text.h"
#include "base/unix.h"
#include "wire/order.h"

#define REPLY_TIMEOUT (10 * SECOND)

static struct port_cache_slot *slot_of(struct port_cache *cache, const char *run)
{
	return &cache->slots[text_hash(run) % PORT_CACHE_SLOTS];
}

static void empty_slot(struct port_cache_slot *slot)
{
	if (slot->run)
		close_fd(&slot->port_socket);
	free_pointer(&slot->run);
}

/* Returns a copy of the descriptor, or -1. */
static int copy_cached(struct port_cache *cache, const char *run)
{
	LOCK(&cache->lock);
	const struct port_cache_slot *slot = slot_of(cache, run);

	return streq(slot->run, run) ? fcntl(slot->port_socket, F_DUPFD_CLOEXEC, 0) : -1;
}

static void add_to_cache(struct port_cache *cache, const char *run, int port_socket)
{
	LOCK(&cache->lock);
	struct port_cache_slot *slot = slot_of(cache, run);

	empty_slot(slot);
	*slot = (struct port_cache_slot){ xstrdup(run), port_socket };
}

/* The descriptor in the peer's one message, or -1. */
static int await_descriptor(int peer)
{
	struct error ignored;
	int fd = -1;
	char byte;

	if (poll(&(struct pollfd){ peer, POLLIN, 0 }, 1, (int)REPLY_TIMEOUT) > 0)
		message_receive(peer, &byte, 1, &fd, 1, &ignored);
	return fd;
}

/* This never blocks, because a step can stop the process that accepts on its port socket. */
static int connect_to_port_socket(int port_socket)
{
	auto_free char *path = xasprintf("/proc/self/fd/%d", port_socket);
	struct error ignored;
	int fd;

	return port_socket < 0 || unix_try_connect(path, &fd, &ignored) < 0 ? -1 : fd;
}

int port_cache_connect(struct port_cache *cache, const char *run)
{
	auto_close int port_socket = copy_cached(cache, run);

	return connect_to_port_socket(port_socket);
}

int port_cache_fetch(struct port_cache *cache, int runner, const char *run)
{
	auto_order struct order order = { .action = xstrdup("door"), .path = xstrdup(run) };
	auto_buf struct buf text = { 0 };
	auto_close int port_socket = -1;
	struct error ignored;
	int control;

	order_encode(&order, &text);
	if (write_all(runner, text.data, text.len, &ignored) == 0)
		port_socket = await_descriptor(runner);
	if ((control = connect_to_port_socket(port_socket)) >= 0)
		add_to_cache(cache, run, steal_fd(&port_socket));
	return control;
}

int port_receive_server(int control, struct error *err)
{
	int server = control < 0 ? -1 : await_descriptor(control);

	if (server < 0)
		return error_set(err, ERR_PREVIEW_NOT_READY,
				 "nothing is listening on the task's port yet");
	return server;
}

void port_cache_release(struct port_cache *cache)
{
	for (size_t i = 0; i < PORT_CACHE_SLOTS; i++)
		empty_slot(&cache->slots[i]);
}
