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

#define PATIENCE (10 * SECOND)

static struct port_cache_slot *slot_of(struct port_cache *cache, const char *run)
{
	return &cache->slots[text_hash(run) % PORT_CACHE_SLOTS];
}

static void empty_slot(struct port_cache_slot *slot)
{
	if (slot->run)
		close_fd(&slot->door);
	free_pointer(&slot->run);
}

/* Returns a copy of the descriptor, or -1. */
static int recall_door(struct port_cache *cache, const char *run)
{
	LOCK(&cache->lock);
	const struct port_cache_slot *slot = slot_of(cache, run);

	return streq(slot->run, run) ? fcntl(slot->door, F_DUPFD_CLOEXEC, 0) : -1;
}

static void keep_door(struct port_cache *cache, const char *run, int door)
{
	LOCK(&cache->lock);
	struct port_cache_slot *slot = slot_of(cache, run);

	empty_slot(slot);
	*slot = (struct port_cache_slot){ xstrdup(run), door };
}

/* The descriptor in the peer's one message, or -1. */
static int await_descriptor(int peer)
{
	struct error ignored;
	int fd = -1;
	char byte;

	if (poll(&(struct pollfd){ peer, POLLIN, 0 }, 1, (int)PATIENCE) > 0)
		message_receive(peer, &byte, 1, &fd, 1, &ignored);
	return fd;
}

/* It never waits, as a step can stop its own door. */
static int ring(int door)
{
	auto_free char *path = xasprintf("/proc/self/fd/%d", door);
	struct error ignored;
	int fd;

	return door < 0 || unix_try_connect(path, &fd, &ignored) < 0 ? -1 : fd;
}

int port_cache_connect(struct port_cache *cache, const char *run)
{
	auto_close int door = recall_door(cache, run);

	return ring(door);
}

int port_cache_fetch(struct port_cache *cache, int runner, const char *run)
{
	auto_order struct order order = { .action = xstrdup("door"), .path = xstrdup(run) };
	auto_buf struct buf text = { 0 };
	auto_close int door = -1;
	struct error ignored;
	int control;

	order_encode(&order, &text);
	if (write_all(runner, text.data, text.len, &ignored) == 0)
		door = await_descriptor(runner);
	if ((control = ring(door)) >= 0)
		keep_door(cache, run, steal_fd(&door));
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
