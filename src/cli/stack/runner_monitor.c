#include "stack/runner_monitor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/units.h"
#include "base/unix.h"

#define LISTEN_FD 3
#define RESTART_MS 500

static int runner_argv(const struct config *whole, const char *state_dir, struct list *argv,
		       struct error *err)
{
	const struct sandbox_config *config = &whole->sandbox;
	auto_free char *program = NULL;

	if (find_sibling("ranproof", &program, err) < 0)
		return -1;
	list_add(argv, program);
	list_split(argv, "runner --lifeline --listen-fd 3 --pool", " ");
	list_add(argv, number_text(config->pool).text);
	list_add(argv, "--log-level");
	list_add(argv, whole->log_level);
	list_add(argv, "--retention");
	list_addf(argv, "%sms", number_text(whole->policy.limits.retention).text);
	list_add(argv, "--state-dir");
	list_add(argv, state_dir);
	list_add_flagged(argv, "--toolchain", &config->toolchains);
	list_add_flagged(argv, "--hide", &config->hidden);
	list_add_flagged(argv, "--env", &config->env);
	list_add_flagged(argv, "--path", &config->path);
	list_add_flagged(argv, "--plugin", &config->plugins);
	list_add(argv, "--plugin-timeout");
	list_addf(argv, "%sms", number_text(config->plugin_timeout).text);
	if (config->allow_rlimits)
		list_add(argv, "--allow-rlimits");
	return 0;
}

/* The socket stays open between runners, so a job that comes meanwhile just waits. */
static _Noreturn void monitor_runner(char **argv, int listener, int lifeline)
{
	int moved = fcntl(listener, F_DUPFD, LISTEN_FD + 1);
	char *no_environment[] = { NULL };

	if (setsid() < 0 || dup2(lifeline, STDIN_FILENO) < 0 ||
	    dup2(STDERR_FILENO, STDOUT_FILENO) < 0 || dup2(moved, LISTEN_FD) < 0)
		_exit(1);
	closefrom(LISTEN_FD + 1);
	for (;;) {
		pid_t runner = fork();

		if (runner == 0) {
			execve(argv[0], argv, no_environment);
			_exit(127);
		}
		if (runner > 0)
			waitpid(runner, NULL, 0);
		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, RESTART_MS) > 0)
			_exit(0);
		log_warning("the runner ended; starting another");
	}
}

int runner_monitor_start(struct runner_monitor *monitor, const struct config *config,
			 const char *state_dir, const char *socket_path, struct error *err)
{
	auto_list struct list argv = { 0 };
	auto_close int listener = -1, theirs = -1, ours = -1;
	pid_t pid;

	if (runner_argv(config, state_dir, &argv, err) < 0 ||
	    unix_listen(socket_path, &listener, err) < 0 || make_pipe(&theirs, &ours, err) < 0)
		return -1;
	if ((pid = fork()) < 0)
		return error_sys(err, "cannot start the runner");
	if (pid == 0)
		monitor_runner(argv.items, listener, theirs);
	*monitor = (struct runner_monitor){ pid, steal_fd(&ours), xstrdup(socket_path) };
	return 0;
}

void runner_monitor_release(struct runner_monitor *monitor)
{
	if (!monitor->pid)
		return;
	close(monitor->lifeline);
	waitpid(monitor->pid, NULL, 0);
	unlink(monitor->socket_path);
	free(monitor->socket_path);
	*monitor = (struct runner_monitor){ 0 };
}
