#include "supervisor/command.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "supervisor/port_socket.h"
#include "supervisor/proxy.h"
#include "supervisor/seccomp.h"
#include "supervisor/step_message.h"

#define COMMAND_HOST_NAME "sandbox"
#define COMMAND_MAX_FDS 65536

/* The statuses that a shell gives. */
#define EXIT_NOT_FOUND 127
#define EXIT_NOT_EXECUTABLE 126

/*
 * Brings up the loopback interface, with a second address. If 127.0.0.1 were the only one,
 * getaddrinfo() with AI_ADDRCONFIG would decide that there is no IPv4.
 */
static int raise_loopback(void)
{
	auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in second = { .sin_family = AF_INET,
				      .sin_addr = { inet_addr("127.0.1.1") } };
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct ifreq alias = { .ifr_name = "lo:1" };

	memcpy(&alias.ifr_addr, &second, sizeof(second));
	return fd < 0 || ioctl(fd, SIOCSIFFLAGS, &up) < 0 ? -1 : ioctl(fd, SIOCSIFADDR, &alias);
}

static int leave_host_network(int init, struct error *err)
{
	auto_close int inside = -1, namespace = -1;

	if (unshare(CLONE_NEWNET) < 0 ||
	    (inside = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) < 0 ||
	    (namespace = ioctl(inside, SIOCGSKNS)) < 0)
		return error_set(err, ERR_NO_NAMESPACES, "cannot create a network namespace: %s",
				 strerror(errno));
	step_message_send(init, MESSAGE_READY, 0, NULL, namespace);
	return 0;
}

static int configure_namespaces(struct error *err)
{
	if (raise_loopback() < 0 || unshare(CLONE_NEWCGROUP) < 0 ||
	    sethostname(COMMAND_HOST_NAME, strlen(COMMAND_HOST_NAME)) < 0)
		return error_set(err, ERR_NO_NAMESPACES, "cannot set up the new namespaces: %s",
				 strerror(errno));
	return 0;
}

/* Uses the system call directly, because libc refuses to reset the signals that it reserves. */
static void reset_signals(void)
{
	const uint64_t by_default[4] = { 0 };
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, by_default, NULL, sizeof(uint64_t));
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static int become_outer_user(const struct inside *inside, struct error *err)
{
	bool contained = inside->kill_fd >= 0;

	/* gVisor's loopback is up already, and cannot be changed. */
	if (!inside->shared_network && !inside->multiplexed &&
	    ((!contained && unshare(CLONE_NEWNET) < 0) || raise_loopback() < 0))
		return error_set(err, ERR_NO_NAMESPACES, "cannot create a network namespace: %s",
				 strerror(errno));
	return inside_raise_oom_score(err) < 0
		       ? -1
		       : process_set_host_user(inside->identity, false, err);
}

static int become_user(const struct inside *inside, struct error *err)
{
	if (inside->outer)
		return become_outer_user(inside, err);
	return configure_namespaces(err) < 0 ? -1 : process_set_sandbox_user(inside->identity, err);
}

/* Does all that can be done before the step is known, ending with the seccomp filter. */
static int drop_privileges(const struct inside *inside, struct error *err)
{
	const int kept[] = { STDIN_FILENO, STDOUT_FILENO, inside->command_messages,
			     inside->step_spec };

	for (int fd = 0; fd < (int)COUNT(inside->stdio); fd++)
		if (dup2(inside->stdio[fd], fd) < 0)
			return error_sys(err, "cannot connect the command's pipes");
	process_keep_fds(kept, COUNT(kept));
	setsid();
	umask(022);
	reset_signals();
	if (become_user(inside, err) < 0 || process_drop_capabilities(0, err) < 0)
		return -1;
	return seccomp_confine(err);
}

/* A link or a FIFO that an earlier step left at the path is replaced, and not written through. */
static int put_file(const struct step_file *file, struct error *err)
{
	const char *slash = strrchr(file->path, '/');
	auto_free char *parent = xstrndup(file->path, slash ? (size_t)(slash - file->path) : 0);
	struct stat status;

	if (parent[0] && make_directories(parent, 0755, err) < 0)
		return -1;
	if (lstat(file->path, &status) == 0 &&
	    (!S_ISREG(status.st_mode) || !(status.st_mode & S_IWUSR)) && unlink(file->path) < 0)
		return error_sys(err, "cannot replace '%s'", file->path);
	return write_file(file->path, file->data.data, file->data.len, 0644, err);
}

static int put_files(const struct step *step, struct error *err)
{
	if (step->file_count && chdir(SANDBOX_WORKSPACE) < 0)
		return error_set(err, ERR_PUT_FAILED, "cannot enter the workspace: %s",
				 strerror(errno));
	for (size_t i = 0; i < step->file_count; i++) {
		if (put_file(&step->files[i], err) < 0)
			return error_set(err, ERR_PUT_FAILED, "%s", err->message);
		buf_release(&step->files[i].data);
	}
	return 0;
}

static int lower_limit(int resource, int64_t value)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) < 0)
		return -1;
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, (rlim_t)value);
	return setrlimit(resource, &limit);
}

static int set_rlimits(const struct inside *inside, const struct job *job, struct error *err)
{
	if (lower_limit(RLIMIT_CORE, NO_CORE_LIMIT) < 0 ||
	    lower_limit(RLIMIT_NOFILE, COMMAND_MAX_FDS) < 0 ||
	    lower_limit(RLIMIT_FSIZE, job->max_tree_bytes) < 0)
		return error_sys(err, "cannot set resource limits");
	/*
	 * Init counts against RLIMIT_NPROC if it has our uid. Memory is limited by RLIMIT_DATA,
	 * because RLIMIT_AS would stop any runtime that reserves a large heap.
	 */
	if (inside->rlimits &&
	    (lower_limit(RLIMIT_NPROC, job->steps->processes + !inside->outer) < 0 ||
	     lower_limit(RLIMIT_DATA, job->steps->memory_bytes) < 0))
		return error_sys(err, "cannot set resource limits");
	return 0;
}

static int prepare_command(const struct inside *inside, struct job *job, struct error *err)
{
	auto_close int listener = -1, port_socket = -1;

	if (drop_privileges(inside, err) < 0)
		return -1;
	step_message_send(inside->command_messages, MESSAGE_READY, 0, NULL, -1);
	if (step_message_expect(inside->command_messages, MESSAGE_GO, &port_socket, err) < 0 ||
	    inside_read_step_spec(inside, job, err) < 0 || put_files(job->steps, err) < 0 ||
	    inside_enter_dir(job->steps, err) < 0 ||
	    (port_socket >= 0 && port_socket_serve(port_socket, (int)job->steps->port, err) < 0) ||
	    (!inside->shared_network && job->steps->allow_hosts.len &&
	     (listener = proxy_listen(err)) < 0) ||
	    set_rlimits(inside, job, err) < 0)
		return -1;
	step_message_send(inside->command_messages, MESSAGE_READY, 0, NULL, listener);
	return step_message_expect(inside->command_messages, MESSAGE_GO, NULL, err);
}

void command_launch(const struct inside *inside, int init)
{
	struct error err;
	struct job job;
	char **argv;
	bool missing;

	if (!inside->outer && leave_host_network(init, &err) < 0) {
		step_message_send_error(init, &err);
		_exit(1);
	}
	if (prepare_command(inside, &job, &err) < 0) {
		step_message_send_error(inside->command_messages, &err);
		_exit(1);
	}
	argv = job.steps->argv.items;
	environ = job.steps->env.items;
	execvp(argv[0], argv);
	missing = errno == ENOENT || errno == ENOTDIR;
	fprintf(stderr, "ranproof: %s: %s\n", argv[0], missing ? "not found" : strerror(errno));
	_exit(missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
