#include "supervisor/container.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/message.h"
#include "base/unix.h"
#include "supervisor/seccomp.h"
#include "supervisor/step_message.h"

/* How long a container that has started may take to connect to us. */
#define CONTAINER_START_TIMEOUT (10 * SECOND)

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

/* Supplies /etc/passwd, group and hosts, since no image has an entry for the sandbox's user. */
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

static int share_program(struct shares *shares, struct error *err)
{
	auto_free char *program = NULL;

	if (find_sibling("ranproof-supervisor", &program, err) < 0)
		return -1;
	return shares_add(shares, program, CONTAINER_PROGRAM, err) ? 0 : -1;
}

/*
 * Returns the socket that the container will connect to. Anyone may write to it, but only we can
 * enter the scratch directory that holds it.
 */
static int share_socket(struct shares *shares, const char *scratch, struct error *err)
{
	auto_free char *path = xasprintf("%s/socket", scratch);
	auto_close int listener = -1;

	if (unix_listen(path, &listener, err) < 0 ||
	    !shares_add(shares, path, CONTAINER_SOCKET, err))
		return -1;
	return chmod(path, 0666) < 0 ? error_sys(err, "cannot share '%s'", path)
				     : steal_fd(&listener);
}

static int fail_without_reply(struct error *err)
{
	return error_set(err, ERR_CONTAINER_FAILED,
			 "the container did not call back; ranproof-supervisor must be a static "
			 "program, Docker on this machine, and a runtime with a kernel of its own "
			 "named in 'docker.runtime'");
}

static bool await_container(int socket)
{
	return poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, (int)CONTAINER_START_TIMEOUT) > 0;
}

static bool has_file(int dir, const char *name)
{
	return dir >= 0 && faccessat(dir, name, R_OK, 0) == 0;
}

/*
 * Receives the directories of the container's cgroup. It is an error if they lack the counters,
 * because a step could then pass after one of its processes was killed for lack of memory.
 */
static int receive_cgroup(int kill_fd, struct cgroup *cgroup, struct error *err)
{
	int *dirs = cgroup->entries;
	char byte;

	*cgroup = (struct cgroup){ .version = 1, .entries = { -1, -1 } };
	if (kill_fd < 0 || !await_container(kill_fd) ||
	    message_receive(kill_fd, &byte, 1, dirs, CONTROLLERS, err) <= 0)
		return fail_without_reply(err);
	for (int i = 0; i < CONTROLLERS; i++)
		cgroup->paths[i] = xasprintf("/proc/self/fd/%d", dirs[i]);
	if (has_file(dirs[CONTROLLER_MEMORY], "memory.events"))
		cgroup->version = 2;
	if ((cgroup->version == 1 && !has_file(dirs[CONTROLLER_MEMORY], "memory.oom_control")) ||
	    !has_file(dirs[CONTROLLER_PIDS], "pids.events"))
		return error_set(err, ERR_NO_CGROUP,
				 "the container has no cgroup to limit its memory and processes");
	return 0;
}

static int start_on_our_kernel(struct jail *jail, const char *scratch, struct inside *inside,
			       const struct step *step, struct error *err)
{
	/* Init is one of the container's processes. */
	struct container container = { .shares = &inside->shares,
				       .memory_bytes = step->memory_bytes,
				       .processes = step->processes + 1 };
	auto_close int listener = share_socket(&inside->shares, scratch, err);

	if (listener < 0 || jail->launcher->start(jail->launcher, &container, err) < 0)
		return -1;
	if (await_container(listener))
		jail->kill_fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	return receive_cgroup(jail->kill_fd, &jail->cgroup, err);
}

/* This process parses what the container writes, so it has no privilege and no network. */
static _Noreturn void outer_mux_main(const struct fd_mux_transport *transport,
				     const struct identity *identity, int kill_fd)
{
	const int kept[] = { transport->in, kill_fd };
	struct error err;

	process_keep_fds(kept, COUNT(kept));
	if (step_message_expect(kill_fd, MESSAGE_GO, NULL, &err) < 0 ||
	    process_set_sandbox_user(identity, &err) < 0 ||
	    process_drop_capabilities(0, &err) < 0 || seccomp_confine(&err) < 0)
		_exit(1);
	fd_mux_main(transport, kill_fd);
}

static int start_on_own_kernel(struct jail *jail, struct inside *inside, const struct step *step,
			       struct error *err)
{
	struct fd_mux_transport transport = { .in = -1 };
	struct container container = { .shares = &inside->shares,
				       .memory_bytes = step->memory_bytes,
				       .processes = step->processes,
				       .transport = &transport };
	int started = jail->launcher->start(jail->launcher, &container, err);
	auto_close int stream = transport.in, theirs = -1;
	pid_t pid;

	if (started < 0 || write_all(stream, &inside->identity->uid, sizeof(uid_t), err) < 0 ||
	    step_message_pair(&jail->kill_fd, &theirs, err) < 0)
		return -1;
	pid = process_spawn(CLONE_NEWNET, inside->identity, jail->kill_fd, &jail->init, err);
	if (pid == 0)
		outer_mux_main(&transport, inside->identity, theirs);
	if (pid < 0)
		return -1;
	close_fd(&theirs);
	if (!await_container(jail->kill_fd) ||
	    step_message_expect(jail->kill_fd, MESSAGE_READY, NULL, err) < 0)
		return fail_without_reply(err);
	return 0;
}

int container_start(struct jail *jail, const char *scratch, struct inside *inside,
		    const struct step *step, struct error *err)
{
	const int *fds[] = PASSED_FDS(inside);

	if (share_program(&inside->shares, err) < 0 || share_names(inside, scratch, err) < 0 ||
	    (jail->launcher->own_kernel
		     ? start_on_own_kernel(jail, inside, step, err)
		     : start_on_our_kernel(jail, scratch, inside, step, err)) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(fds); i++)
		if (message_send(jail->kill_fd, inside->identity, sizeof(*inside->identity), fds[i],
				 1, err) < 0)
			return error_wrap(err, "cannot reach the container");
	return 0;
}
