#include "launch/plugin_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/terminal.h"

#define MAX_ERROR_LINE 400

/* A process closes its descriptors a moment before it can be waited for. */
#define EXIT_TIMEOUT (2 * SECOND)
#define EXIT_POLL 2

/* Returns 0 or an error number. */
static int spawn_on(char **argv, const int streams[3], pid_t *pid)
{
	char *environment[] = { (char[]){ "PATH=/usr/local/bin:/usr/bin:/bin" }, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	int failure = 0;

	sigfillset(&all);
	sigemptyset(&none);
	if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes))
		return ENOMEM;
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	for (int fd = 0; fd < 3 && !failure; fd++)
		failure = posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	if (!failure)
		failure = posix_spawn(pid, argv[0], &actions, &attributes, argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return failure;
}

int plugin_spawn(const struct plugin_call *call, struct plugin_process *process, struct error *err)
{
	auto_close int events = -1, errors = -1;

	*process = (struct plugin_process){
		.call = call, .input = -1, .events = -1, .errors = -1, .unread = -1
	};
	if (make_pipe(&process->unread, &process->input, err) < 0 ||
	    make_pipe(&process->events, &events, err) < 0 ||
	    make_pipe(&process->errors, &errors, err) < 0)
		return -1;
	if (fcntl(process->input, F_SETFL, O_NONBLOCK) < 0)
		return error_sys(err, "cannot prepare a pipe");
	errno = spawn_on(call->argv.items, (const int[]){ process->unread, events, errors },
			 &process->pid);
	return errno ? error_sys(err, "cannot start '%s'", call->argv.items[0]) : 0;
}

static void end_error_line(struct plugin_process *process)
{
	auto_buf struct buf plain = { 0 };

	terminal_strip(&plain, buf_text(&process->line), process->line.len);
	buf_release(&process->line);
	if (!plain.len)
		return;
	replace_string(&process->last_error_line, plain.data);
	process->call->on_error_line(process->call->name, plain.data);
}

void plugin_read_errors(struct plugin_process *process)
{
	char chunk[4096];
	ssize_t got = read(process->errors, chunk, sizeof(chunk));

	for (ssize_t i = 0; i < got; i++) {
		if (chunk[i] == '\n' || chunk[i] == '\r')
			end_error_line(process);
		else
			buf_add_capped(&process->line, &chunk[i], 1, MAX_ERROR_LINE);
	}
	if (got <= 0) {
		end_error_line(process);
		close_fd(&process->errors);
	}
}

size_t plugin_drain_input(struct plugin_process *process)
{
	char chunk[4096];
	size_t total = 0;
	ssize_t got;

	close_fd(&process->input);
	while ((got = read(process->unread, chunk, sizeof(chunk))) > 0)
		total += (size_t)got;
	return total;
}

/*
 * Reads its standard error until it has exited and its children have closed that too. It is not
 * reaped, so that its pid still names its process group. `info` has no pid if it is still running.
 */
static void await_exit(struct plugin_process *process, int64_t timeout, siginfo_t *info)
{
	int64_t deadline = monotonic_ms() + timeout;

	do {
		if (poll(&(struct pollfd){ process->errors, POLLIN, 0 }, 1, EXIT_POLL) > 0)
			plugin_read_errors(process);
		info->si_pid = 0;
		waitid(P_PID, (id_t)process->pid, info, WEXITED | WNOHANG | WNOWAIT);
	} while ((!info->si_pid || process->errors >= 0) && monotonic_ms() < deadline);
}

char *plugin_describe_exit(struct plugin_process *process)
{
	siginfo_t info;

	await_exit(process, EXIT_TIMEOUT, &info);
	if (!info.si_pid)
		return xstrdup("closed its output");
	return xasprintf("%s %d", info.si_code == CLD_EXITED ? "exited with" : "died of signal",
			 info.si_status);
}

void plugin_finish(struct plugin_process *process, int64_t grace)
{
	siginfo_t info;

	close_fd(&process->input);
	close_fd(&process->unread);
	close_fd(&process->events);
	if (process->pid) {
		await_exit(process, grace, &info);
		kill(-process->pid, SIGKILL);
		waitpid(process->pid, NULL, 0);
	}
	close_fd(&process->errors);
	buf_release(&process->line);
	free_pointer(&process->last_error_line);
}
