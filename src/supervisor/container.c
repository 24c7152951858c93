#include "supervisor/container.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/message.h"
#include "base/unix.h"
#include "supervisor/init.h"

#define CONTAINER_SOCKET "/.ranproof/socket"
#define CONTAINER_CGROUP "/sys/fs/cgroup"

/* From the start of a container to its call. */
#define CONTAINER_PATIENCE (10 * SECOND)

/* Where the jail's descriptors are kept, in the order in which they pass. */
#define PASSED_FDS(inside)                                                                         \
	{                                                                                          \
		&(inside)->init_notes, &(inside)->command_notes, &(inside)->brief,                 \
			&(inside)->stdio[0], &(inside)->stdio[1], &(inside)->stdio[2]              \
	}

static int share_text(struct shares *shares, const char *scratch, const char *at, const char *text,
		      struct error *err)
{
	auto_free char *path = xasprintf("%s%s", scratch, strrchr(at, '/'));

	if (write_file(path, text, strlen(text), 0644, err) < 0)
		return -1;
	if (chmod(path, 0644) < 0)
		return error_sys(err, "cannot share '%s'", path);
	return shares_add(shares, path, at, err) ? 0 : -1;
}

/* No image has a name for the sandbox's user. */
static int share_names(struct inside *inside, const char *scratch, struct error *err)
{
	const struct identity *user = inside->identity;
	auto_free char *users = xasprintf("root:x:0:0::/:/bin/false\n"
					  "sandbox:x:%u:%u::" SANDBOX_HOME ":/bin/sh\n",
					  user->uid, user->gid);
	auto_free char *groups = xasprintf("root:x:0:\nsandbox:x:%u:\n", user->gid);

	if (share_text(&inside->shares, scratch, "/etc/passwd", users, err) < 0 ||
	    share_text(&inside->shares, scratch, "/etc/group", groups, err) < 0)
		return -1;
	return share_text(&inside->shares, scratch, "/etc/hosts", SANDBOX_HOSTS_FILE, err);
}

/* Returns the socket that the container is to call. The scratch directory guards it. */
static int share_program(struct shares *shares, const char *scratch, struct error *err)
{
	auto_free char *path = xasprintf("%s/socket", scratch), *program = NULL;
	auto_close int listener = -1;

	if (find_sibling("ranproof-supervisor", &program, err) < 0 ||
	    !shares_add(shares, program, CONTAINER_PROGRAM, err) ||
	    unix_listen(path, &listener, err) < 0 ||
	    !shares_add(shares, path, CONTAINER_SOCKET, err))
		return -1;
	return chmod(path, 0666) < 0 ? error_sys(err, "cannot share '%s'", path)
				     : steal_fd(&listener);
}

static bool speaks_up(int socket)
{
	return poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, (int)CONTAINER_PATIENCE) > 0;
}

static bool has_file(int dir, const char *name)
{
	return dir >= 0 && faccessat(dir, name, R_OK, 0) == 0;
}

/* Without the counters, a step that lost a process for want of memory could pass. */
static int receive_cgroup(int leash, struct cgroup *cgroup, struct error *err)
{
	int *dirs = cgroup->entries;
	char byte;

	*cgroup = (struct cgroup){ .version = 1, .entries = { -1, -1 } };
	if (leash < 0 || !speaks_up(leash) ||
	    message_receive(leash, &byte, 1, dirs, CONTROLLERS, err) <= 0)
		return error_set(err, "container_failed",
				 "the container did not call back; it must run on this machine's "
				 "kernel, and ranproof-supervisor must be a static program");
	for (int i = 0; i < CONTROLLERS; i++)
		cgroup->paths[i] = xasprintf("/proc/self/fd/%d", dirs[i]);
	if (has_file(dirs[CONTROLLER_MEMORY], "memory.events"))
		cgroup->version = 2;
	if ((cgroup->version == 1 && !has_file(dirs[CONTROLLER_MEMORY], "memory.oom_control")) ||
	    !has_file(dirs[CONTROLLER_PIDS], "pids.events"))
		return error_set(err, "no_cgroup",
				 "the container has no cgroup to limit its memory and processes");
	return 0;
}

int container_start(struct launcher *launcher, const char *scratch, struct inside *inside,
		    const struct step *step, struct cgroup *cgroup, struct error *err)
{
	/* Init is one of the container's processes. */
	struct container container = { &inside->shares, step->memory_bytes, step->processes + 1 };
	auto_close int listener = share_program(&inside->shares, scratch, err), leash = -1;
	const int *fds[] = PASSED_FDS(inside);

	if (listener < 0 || share_names(inside, scratch, err) < 0 ||
	    launcher->start(launcher, &container, err) < 0)
		return -1;
	if (speaks_up(listener))
		leash = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (receive_cgroup(leash, cgroup, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(fds); i++)
		if (message_send(leash, inside->identity, sizeof(*inside->identity), fds[i], 1,
				 err) < 0)
			return error_wrap(err, "cannot reach the container");
	return steal_fd(&leash);
}

/* Version 1 has a directory for each controller. */
static int open_own_cgroup(const char *path)
{
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 ? fd : open(CONTAINER_CGROUP, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int call_back(struct inside *inside, struct identity *identity, struct error *err)
{
	auto_close int memory = open_own_cgroup(CONTAINER_CGROUP "/memory");
	auto_close int pids = open_own_cgroup(CONTAINER_CGROUP "/pids");
	const int dirs[] = { [CONTROLLER_MEMORY] = memory, [CONTROLLER_PIDS] = pids };
	int *fds[] = PASSED_FDS(inside);

	if (unix_connect(CONTAINER_SOCKET, &inside->leash, err) < 0 ||
	    message_send(inside->leash, "", 1, dirs, pids < 0 ? 0 : COUNT(dirs), err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(fds); i++)
		if (message_receive(inside->leash, identity, sizeof(*identity), fds[i], 1, err) !=
		    sizeof(*identity))
			return error_set(err, "cancelled", "the supervisor has gone");
	return 0;
}

void container_main(void)
{
	struct identity identity;
	struct cgroup none = { 0 };
	struct inside inside = {
		.outer = true, .identity = &identity, .cgroup = &none, .leash = -1
	};
	struct error err;

	if (call_back(&inside, &identity, &err) == 0)
		init_main(&inside);
	fprintf(stderr, "ranproof-supervisor: %s\n", err.message);
	_exit(1);
}
