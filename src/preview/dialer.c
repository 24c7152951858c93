#include "preview/dialer.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/text.h"
#include "base/unix.h"
#include "engine/workspace_runner.h"

#define PATIENCE (10 * SECOND)

/* An id ends in random hex. */
static struct dialer_slot *slot_of(struct dialer *dialer, const char *run)
{
	return &dialer->slots[strtoul(run + strlen(run) - 2, NULL, 16) % DIALER_SLOTS];
}

static void empty_slot(struct dialer_slot *slot)
{
	if (slot->run)
		close_fd(&slot->door);
	free_pointer(&slot->run);
}

/* Returns a copy of the descriptor, or -1. */
static int recall_door(struct dialer *dialer, const char *run)
{
	LOCK(&dialer->lock);
	const struct dialer_slot *slot = slot_of(dialer, run);

	return streq(slot->run, run) ? fcntl(slot->door, F_DUPFD_CLOEXEC, 0) : -1;
}

static void keep_door(struct dialer *dialer, const char *run, int door)
{
	LOCK(&dialer->lock);
	struct dialer_slot *slot = slot_of(dialer, run);

	empty_slot(slot);
	*slot = (struct dialer_slot){ xstrdup(run), door };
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

/* Returns a connection to the door, or -1. It never waits, as a step can stop its own door. */
static int ring(int door)
{
	auto_free char *path = xasprintf("/proc/self/fd/%d", door);
	struct error ignored;
	int fd;

	return door < 0 || unix_try_connect(path, &fd, &ignored) < 0 ? -1 : fd;
}

static int borrow_door(const struct engine *engine, const char *id, int *door, struct error *err)
{
	auto_run struct run run = { 0 };
	auto_close int runner = -1;
	int found = run_load(engine->db, id, &run, err);

	if (found < 0)
		return -1;
	if (!found || run_is_done(&run))
		return error_set(err, "preview_expired",
				 "this preview has ended; run its task again for a new link");
	if ((runner = workspace_order(engine, NULL, "door", id, 0, err)) < 0)
		return -1;
	*door = await_descriptor(runner);
	return 0;
}

int dialer_connect(struct dialer *dialer, const char *run, struct error *err)
{
	auto_close int kept = recall_door(dialer, run), door = -1, bell = ring(kept);
	int server;

	if (bell < 0 && borrow_door(dialer->engine, run, &door, err) < 0)
		return -1;
	if (bell < 0 && (bell = ring(door)) >= 0)
		keep_door(dialer, run, steal_fd(&door));
	if (bell < 0 || (server = await_descriptor(bell)) < 0)
		return error_set(err, "preview_not_ready",
				 "nothing is listening on the task's port yet");
	return server;
}

void dialer_release(struct dialer *dialer)
{
	for (size_t i = 0; i < DIALER_SLOTS; i++)
		empty_slot(&dialer->slots[i]);
}
