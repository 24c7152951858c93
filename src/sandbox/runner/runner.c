#include "runner/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "launch/namespace.h"
#include "runner/listener.h"
#include "runner/mirror.h"
#include "runner/port_sockets.h"
#include "runner/session.h"
#include "supervisor/process.h"
#include "supervisor/remedy.h"

/*
 * Milliseconds to wait before replacing a session that has taken a job. A quick job's result is
 * stored by then, so it does not compete for the processors with building the next sandbox.
 */
#define REFILL_DELAY 8

/* Milliseconds to wait after a session could not be started, or died while idle. */
#define REFILL_BACKOFF 200

#define SHUTDOWN_TIMEOUT (30 * SECOND)

static const char usage[] =
	"usage: ranproof runner (--socket PATH | --listen-fd N) --state-dir DIR [--client-uid N]\n"
	"         [--pool N] [--toolchain DIR[:AT]]... [--hide PATH]... [--env K=V]...\n"
	"         [--path DIR]... [--allow-rlimits] [--lifeline] [--log-level LEVEL]\n"
	"         [--plugin NAME=WORD]... [--plugin-timeout 5m] [--retention 30d]\n";

struct child {
	pid_t pid;
	bool idle;
};

struct runner {
	struct runner_settings settings;
	int listener;
	int signals;
	int taken[2]; /* a pipe, to which a session writes its pid when it stops being idle */
	struct child *sessions;
	size_t count;
	int64_t refill_at, prune_at;
	bool stopping;
};

static void become_child(struct runner *runner, pid_t parent)
{
	sigset_t none;

	close(runner->signals);
	close(runner->taken[0]);
	signal(SIGTERM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* When a session dies, its supervisor cancels the job and clears up. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
		_exit(1);
}

/* In a process of its own, since a large mirror takes long to remove. */
static void prune_mirrors(struct runner *runner)
{
	int64_t retention = runner->settings.retention;
	pid_t parent = getpid();

	runner->prune_at = monotonic_ms() + MIN(MAX(retention, SECOND), HOUR);
	if (fork() != 0)
		return;
	become_child(runner, parent);
	close(runner->listener);
	mirrors_prune(&runner->settings.sandbox, now_ms() - retention);
	_exit(0);
}

static void add_session(struct runner *runner)
{
	pid_t parent = getpid(), pid = fork();
	struct error err;

	if (pid == 0) {
		become_child(runner, parent);
		_exit(session_main(&runner->settings, runner->listener, runner->taken[1]));
	}
	if (pid > 0) {
		*append(runner->sessions, runner->count) = (struct child){ pid, true };
		return;
	}
	error_fill_errno(&err, "cannot fork");
	log_error("cannot start a session", "reason", err.message);
	runner->refill_at = monotonic_ms() + REFILL_BACKOFF;
}

static struct child *find_session(const struct runner *runner, pid_t pid)
{
	for (size_t i = 0; i < runner->count; i++)
		if (runner->sessions[i].pid == pid)
			return &runner->sessions[i];
	return NULL;
}

static int64_t idle_sessions(const struct runner *runner)
{
	int64_t idle = 0;

	for (size_t i = 0; i < runner->count; i++)
		idle += runner->sessions[i].idle;
	return idle;
}

static void mark_busy_sessions(struct runner *runner)
{
	pid_t pid;

	while (read(runner->taken[0], &pid, sizeof(pid)) == sizeof(pid)) {
		struct child *session = find_session(runner, pid);

		if (session)
			session->idle = false;
		if (idle_sessions(runner) + 1 == runner->settings.pool)
			runner->refill_at = monotonic_ms() + REFILL_DELAY;
	}
}

/* Also reaps orphans and the drivers of snippets. Returns whether any child is left. */
static bool reap_children(struct runner *runner)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) > 0) {
		struct child *session;

		mark_busy_sessions(runner);
		session = find_session(runner, pid);
		if (session && session->idle && !runner->stopping) {
			log_warning("an idle session died");
			runner->refill_at = monotonic_ms() + REFILL_BACKOFF;
		}
		if (session)
			*session = runner->sessions[--runner->count];
	}
	return pid == 0;
}

static void take_signal(struct runner *runner)
{
	struct signalfd_siginfo info;

	if (read(runner->signals, &info, sizeof(info)) == sizeof(info) && info.ssi_signo != SIGCHLD)
		runner->stopping = true;
}

/* One session always waits, even with no pool; it then starts its supervisor only for a job. */
static void serve_jobs(struct runner *runner)
{
	int64_t wanted = MAX(runner->settings.pool, 1);

	runner->prune_at = monotonic_ms() + MIN(runner->settings.retention, MINUTE);
	while (!runner->stopping) {
		bool short_of = idle_sessions(runner) < wanted;
		int64_t wait = (short_of ? runner->refill_at : runner->prune_at) - monotonic_ms();
		struct pollfd watched[] = {
			{ runner->signals, POLLIN, 0 },
			{ runner->taken[0], POLLIN, 0 },
			{ runner->settings.lifeline ? STDIN_FILENO : -1, POLLIN, 0 },
		};
		char ignored[256];

		if (wait <= 0) {
			(short_of ? add_session : prune_mirrors)(runner);
			continue;
		}
		poll(watched, COUNT(watched), (int)wait);
		if (watched[0].revents)
			take_signal(runner);
		if (watched[2].revents && read(STDIN_FILENO, ignored, sizeof(ignored)) <= 0)
			runner->stopping = true;
		mark_busy_sessions(runner);
		reap_children(runner);
	}
}

static void end_sessions(struct runner *runner)
{
	int64_t until = monotonic_ms() + SHUTDOWN_TIMEOUT;

	/* This cancels the snippets, whose drivers hold the other end. */
	close_fd(&runner->taken[0]);
	for (size_t i = 0; i < runner->count; i++)
		kill(runner->sessions[i].pid, SIGTERM);
	while (reap_children(runner) && monotonic_ms() < until) {
		poll(&(struct pollfd){ .fd = runner->signals, .events = POLLIN }, 1, (int)SECOND);
		take_signal(runner);
	}
}

/* Any supervisor clears away what dead ones left, even one that is given no job. */
static int sweep_leftovers(const struct sandbox_options *options, struct error *err)
{
	auto_sandbox struct sandbox sandbox = { 0 };

	if (make_directories(options->state_dir, 0700, err) < 0)
		return -1;
	port_sockets_sweep(options);
	return namespace_start(options, &sandbox, err);
}

/* The runner still starts, since snippets and plug-ins may need no namespace. */
static void warn_without_user_namespaces(void)
{
	struct error err;

	if (geteuid() == 0 || process_try_user_namespace(&err) == 0)
		return;
	remedy_append(&err, "");
	log_warning("the runner has no user namespaces", "reason", err.message);
}

static int open_runner(struct runner *runner, struct error *err)
{
	sigset_t handled;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&handled);
	sigaddset(&handled, SIGCHLD);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigprocmask(SIG_BLOCK, &handled, NULL);
	runner->signals = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
	if (runner->signals < 0 || pipe2(runner->taken, O_CLOEXEC) < 0 ||
	    fcntl(runner->taken[0], F_SETFL, O_NONBLOCK) < 0 ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		return error_sys(err, "cannot prepare to have children");
	warn_without_user_namespaces();
	if (sweep_leftovers(&runner->settings.sandbox, err) < 0)
		return -1;
	runner->listener = listener_open(&runner->settings, err);
	return runner->listener < 0 ? -1 : 0;
}

int runner_main(int argc, char **argv)
{
	struct runner runner = { 0 };
	struct error err;
	int status = 0;

	if (runner_settings_parse(argc, argv, &runner.settings, &err) < 0) {
		fprintf(stderr, "ranproof: %s\n%s", err.message, usage);
		status = 2;
	} else if (open_runner(&runner, &err) < 0) {
		log_error("the runner cannot start", "reason", err.message);
		status = 1;
	} else {
		log_info("the runner is ready", "socket", runner.settings.socket_path);
		serve_jobs(&runner);
		if (runner.settings.socket_path)
			unlink(runner.settings.socket_path);
		end_sessions(&runner);
	}
	runner_settings_release(&runner.settings);
	free(runner.sessions);
	return status;
}
