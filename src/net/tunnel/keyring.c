#include "tunnel/keyring.h"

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

static struct keyring_slot *slot_of(struct keyring *keyring, const char *run)
{
	return &keyring->slots[text_hash(run) % KEYRING_SLOTS];
}

static void empty_slot(struct keyring_slot *slot)
{
	if (slot->run)
		close_fd(&slot->door);
	free_pointer(&slot->run);
}

/* Returns a copy of the descriptor, or -1. */
static int recall_door(struct keyring *keyring, const char *run)
{
	LOCK(&keyring->lock);
	const struct keyring_slot *slot = slot_of(keyring, run);

	return streq(slot->run, run) ? fcntl(slot->door, F_DUPFD_CLOEXEC, 0) : -1;
}

static void keep_door(struct keyring *keyring, const char *run, int door)
{
	LOCK(&keyring->lock);
	struct keyring_slot *slot = slot_of(keyring, run);

	empty_slot(slot);
	*slot = (struct keyring_slot){ xstrdup(run), door };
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

int keyring_ring(struct keyring *keyring, const char *run)
{
	auto_close int door = recall_door(keyring, run);

	return ring(door);
}

int keyring_borrow(struct keyring *keyring, int runner, const char *run)
{
	auto_order struct order order = { .action = xstrdup("door"), .path = xstrdup(run) };
	auto_buf struct buf text = { 0 };
	auto_close int door = -1;
	struct error ignored;
	int bell;

	order_encode(&order, &text);
	if (write_all(runner, text.data, text.len, &ignored) == 0)
		door = await_descriptor(runner);
	if ((bell = ring(door)) >= 0)
		keep_door(keyring, run, steal_fd(&door));
	return bell;
}

int keyring_enter(int bell, struct error *err)
{
	int server = bell < 0 ? -1 : await_descriptor(bell);

	if (server < 0)
		return error_set(err, ERR_PREVIEW_NOT_READY,
				 "nothing is listening on the task's port yet");
	return server;
}

void keyring_release(struct keyring *keyring)
{
	for (size_t i = 0; i < KEYRING_SLOTS; i++)
		empty_slot(&keyring->slots[i]);
}
