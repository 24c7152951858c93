#include "supervisor/container.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/message.h"
#include "base/unix.h"
#include "supervisor/init.h"
#include "supervisor/note.h"
#include "supervisor/seccomp.h"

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

static int share_program(struct shares *shares, struct error *err)
{
	auto_free char *program = NULL;

	if (find_sibling("ranproof-supervisor", &program, err) < 0)
		return -1;
	return shares_add(shares, program, CONTAINER_PROGRAM, err) ? 0 : -1;
}

/* Returns the socket that the container is to call. The scratch directory guards it. */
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

static int blame_silence(struct error *err)
{
	return error_set(
		err, "container_failed",
		"the container did not call back; ranproof-supervisor must be a static "
		"program, the engine on this machine, and a runtime with a kernel of its own "
		"named in 'docker.runtime'");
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
		return blame_silence(err);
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

static int start_on_our_kernel(struct jail *jail, const char *scratch, struct inside *inside,
			       const struct step *step, struct error *err)
{
	/* Init is one of the container's processes. */
	struct container container = { &inside->shares, step->memory_bytes, step->processes + 1 };
	auto_close int listener = share_socket(&inside->shares, scratch, err);

	if (listener < 0 || jail->launcher->start(jail->launcher, &container, err) < 0)
		return -1;
	if (speaks_up(listener))
		jail->leash = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	return receive_cgroup(jail->leash, &jail->cgroup, err);
}

/* It reads what the container wrote, so it has no privilege, and no network. */
static _Noreturn void be_outer_ferry(const struct crossing *crossing,
				     const struct identity *identity, int leash)
{
	const int kept[] = { crossing->in, leash };
	struct error err;

	process_keep_fds(kept, COUNT(kept));
	if (note_expect(leash, NOTE_GO, NULL, &err) < 0 || process_become(identity, &err) < 0 ||
	    process_disarm(0, &err) < 0 || seccomp_confine(&err) < 0)
		_exit(1);
	ferry_main(crossing, leash);
}

static int start_on_own_kernel(struct jail *jail, struct inside *inside, const struct step *step,
			       struct error *err)
{
	struct crossing crossing = { .in = -1 };
	struct container container = { &inside->shares, step->memory_bytes, step->processes,
				       &crossing };
	int started = jail->launcher->start(jail->launcher, &container, err);
	auto_close int stream = crossing.in, theirs = -1;
	pid_t pid;

	if (started < 0 || write_all(stream, &inside->identity->uid, sizeof(uid_t), err) < 0 ||
	    note_pair(&jail->leash, &theirs, err) < 0)
		return -1;
	pid = process_spawn(CLONE_NEWNET, inside->identity, jail->leash, &jail->init, err);
	if (pid == 0)
		be_outer_ferry(&crossing, inside->identity, theirs);
	if (pid < 0)
		return -1;
	close_fd(&theirs);
	if (!speaks_up(jail->leash) || note_expect(jail->leash, NOTE_READY, NULL, err) < 0)
		return blame_silence(err);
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
		if (message_send(jail->leash, inside->identity, sizeof(*inside->identity), fds[i],
				 1, err) < 0)
			return error_wrap(err, "cannot reach the container");
	return 0;
}

/* Version 1 has a directory for each controller. */
static int open_own_cgroup(const char *path)
{
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 ? fd : open(CONTAINER_CGROUP, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int call_back(struct inside *inside, struct error *err)
{
	auto_close int memory = open_own_cgroup(CONTAINER_CGROUP "/memory");
	auto_close int pids = open_own_cgroup(CONTAINER_CGROUP "/pids");
	const int dirs[] = { [CONTROLLER_MEMORY] = memory, [CONTROLLER_PIDS] = pids };

	if (unix_connect(CONTAINER_SOCKET, &inside->leash, err) < 0)
		return -1;
	return message_send(inside->leash, "", 1, dirs, pids < 0 ? 0 : COUNT(dirs), err);
}

/*
 * The command must own the pipes that it makes, so it takes that effective uid, which comes first
 * in the stream. Its real one stays root's, where no signal from the jail can reach it.
 */
static _Noreturn void be_inner_ferry(int leash)
{
	const struct crossing crossing = { STDIN_FILENO, STDOUT_FILENO, .inner = true };
	uid_t uid;

	if (read(crossing.in, &uid, sizeof(uid)) != sizeof(uid) || seteuid(uid) < 0 ||
	    process_use_capabilities(0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		_exit(1);
	ferry_main(&crossing, leash);
}

/* As it sends no signal when it exits, init does not wait for it with the command's processes. */
static int start_inner_ferry(struct inside *inside, struct error *err)
{
	auto_close int theirs = -1;
	long pid;

	if (note_pair(&inside->leash, &theirs, err) < 0)
		return -1;
	pid = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
	if (pid < 0)
		return error_sys(err, "cannot start a process");
	if (pid > 0) {
		note_send(inside->leash, NOTE_READY, 0, NULL, -1);
		return 0;
	}
	close(inside->leash);
	be_inner_ferry(theirs);
}

static int receive_fds(struct inside *inside, struct identity *identity, struct error *err)
{
	int *fds[] = PASSED_FDS(inside);

	for (size_t i = 0; i < COUNT(fds); i++)
		if (message_receive(inside->leash, identity, sizeof(*identity), fds[i], 1, err) !=
		    sizeof(*identity))
			return error_set(err, "cancelled", "the supervisor has gone");
	return 0;
}

/* The ferry brings it as a pipe, and two processes have to read it. */
static int land_brief(struct inside *inside, struct error *err)
{
	auto_close int ferried = steal_fd(&inside->brief);
	auto_buf struct buf text = { 0 };

	if (read_all(ferried, &text, SIZE_MAX / 2, err) < 0)
		return -1;
	inside->brief = make_memory_file(text.data, text.len, err);
	return inside->brief < 0 ? -1 : 0;
}

void container_main(bool ferried)
{
	struct identity identity;
	struct cgroup none = { 0 };
	struct inside inside = { .outer = true,
				 .ferried = ferried,
				 .rlimits = ferried,
				 .identity = &identity,
				 .cgroup = &none,
				 .leash = -1 };
	struct error err;

	if ((ferried ? start_inner_ferry(&inside, &err) : call_back(&inside, &err)) == 0 &&
	    receive_fds(&inside, &identity, &err) == 0 &&
	    (!ferried || land_brief(&inside, &err) == 0))
		init_main(&inside);
	fprintf(stderr, "ranproof-supervisor: %s\n", err.message);
	_exit(1);
}
