#include "launch/plugin_monitor.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/units.h"
#include "job/result.h"

/*
 * The longest that a plug-in gets to end a cancelled job, or to clear up. The service waits a
 * little longer than this.
 */
#define MAX_GRACE (20 * SECOND)

struct plugin_monitor {
	struct plugin_process process;
	const struct buf *job_text;
	size_t sent;
	int connection, signals;
	struct event_reader reader;
	struct result result;
	bool cancelled;
	int64_t timeout, grace;
	int64_t next_due; /* the deadline for any output, or for the running step to end */
	int64_t end_due;  /* the deadline for job-ended */
};

static void cancel(struct plugin_monitor *monitor)
{
	if (monitor->cancelled)
		return;
	monitor->cancelled = true;
	monitor->end_due = MIN(monitor->end_due, monotonic_ms() + monitor->grace);
	close_fd(&monitor->process.input);
}

static bool in_step(const struct result *result)
{
	return result->current < result->job->step_count &&
	       result->outcomes[result->current].started;
}

static void extend_deadline(struct plugin_monitor *monitor)
{
	if (!in_step(&monitor->result))
		monitor->next_due = monotonic_ms() + monitor->timeout;
}

static void send_job(struct plugin_monitor *monitor)
{
	ssize_t len = write(monitor->process.input, monitor->job_text->data + monitor->sent,
			    monitor->job_text->len - monitor->sent);

	monitor->sent += len > 0 ? (size_t)len : 0;
}

/* The time that a slow reader takes is not held against the plug-in. */
static void forward_events(struct plugin_monitor *monitor, const struct buf *events)
{
	int64_t before = monotonic_ms(), held;
	struct error ignored;

	if (write_all(monitor->connection, events->data, events->len, &ignored) < 0)
		cancel(monitor);
	held = monotonic_ms() - before;
	monitor->next_due += held;
	monitor->end_due += held;
}

/* Moves the whole events that have arrived to `valid`, up to the first that is wrong. */
static int check_events(struct plugin_monitor *monitor, struct buf *valid, struct error *err)
{
	struct result *result = &monitor->result;
	struct event event;
	int found = 0;

	while (!result->ended && (found = event_reader_next(&monitor->reader, &event, err)) > 0) {
		if (result_add(result, &event, err) < 0)
			return -1;
		event_encode(&event, valid);
		extend_deadline(monitor);
		if (event.kind == EVENT_STEP_STARTED)
			monitor->next_due = monotonic_ms() + monitor->timeout +
					    result->job->steps[event.step].timeout_ms;
	}
	return found < 0 ? -1 : 0;
}

static int take_events(struct plugin_monitor *monitor, struct error *err)
{
	auto_buf struct buf valid = { 0 };
	auto_free char *exit_text = NULL;
	char chunk[65536];
	ssize_t got = read(monitor->process.events, chunk, sizeof(chunk));
	int status;

	if (got <= 0) {
		exit_text = plugin_describe_exit(&monitor->process);
		return error_set(err, ERR_PLUGIN_CRASHED, "%s before the job ended", exit_text);
	}
	event_reader_add(&monitor->reader, chunk, (size_t)got);
	status = check_events(monitor, &valid, err);
	forward_events(monitor, &valid);
	return status < 0 ? error_wrap(err, "broke the protocol") : 0;
}

static int check_time(const struct plugin_monitor *monitor, struct error *err)
{
	int64_t now = monotonic_ms();

	if (now < MIN(monitor->next_due, monitor->end_due))
		return 0;
	if (monitor->cancelled)
		return error_set(err, ERR_PLUGIN_HUNG, "did not end the job when it was cancelled");
	return error_set(err, ERR_PLUGIN_HUNG, "was %s for %s (sandbox.plugin_timeout)",
			 in_step(&monitor->result) || now >= monitor->end_due ? "past a timeout"
									      : "silent",
			 duration_text(monitor->timeout).text);
}

/*
 * Fails if the plug-in does not end the job. The message is written to follow the plug-in's name.
 */
static int relay_events(struct plugin_monitor *monitor, struct error *err)
{
	struct plugin_process *process = &monitor->process;

	while (!monitor->result.ended) {
		int64_t wait = MIN(monitor->next_due, monitor->end_due) - monotonic_ms();
		struct pollfd watched[] = {
			{ monitor->sent < monitor->job_text->len ? process->input : -1, POLLOUT },
			{ monitor->cancelled ? -1 : monitor->connection, POLLRDHUP },
			{ monitor->cancelled ? -1 : monitor->signals, POLLIN },
			{ process->errors, POLLIN },
			{ process->events, POLLIN },
		};

		if (check_time(monitor, err) < 0)
			return -1;
		poll(watched, COUNT(watched), (int)MAX(0, MIN(wait, HOUR)));
		if (watched[0].revents)
			send_job(monitor);
		if (watched[1].revents || watched[2].revents)
			cancel(monitor);
		if (watched[3].revents) {
			plugin_read_errors(process);
			extend_deadline(monitor);
		}
		if (watched[4].revents && take_events(monitor, err) < 0)
			return -1;
	}
	return 0;
}

/*
 * A plug-in may have started a command that it had no time to report. So the job counts as not
 * started only if the plug-in has read none of it.
 */
static void end_with_fault(struct plugin_monitor *monitor, const struct error *fault)
{
	struct plugin_process *process = &monitor->process;
	bool untouched = plugin_drain_input(process) == monitor->sent;
	const char *last_line = process->last_error_line;
	auto_buf struct buf events = { 0 };
	struct error reason;

	error_fill(&reason, code_from_text(fault->code), 0, "the provider '%s' %s%s%s",
		   process->call->name, fault->message, last_line ? "; it last said: " : "",
		   last_line ? last_line : "");
	result_close(&monitor->result, untouched ? ENDING_NOT_STARTED : ENDING_LOST, &reason,
		     &events);
	forward_events(monitor, &events);
}

/*
 * Makes SIGTERM, and the death of our parent, cancel the job instead of ending this process. No
 * other process would kill a plug-in that hangs.
 */
static int catch_termination(void)
{
	sigset_t set;
	int on_orphaning = 0;

	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	if (prctl(PR_GET_PDEATHSIG, &on_orphaning) == 0 && on_orphaning)
		prctl(PR_SET_PDEATHSIG, SIGTERM);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

int plugin_monitor_run(const struct plugin_call *call, const struct buf *job_text, int connection,
		       struct error *err)
{
	struct plugin_monitor monitor = { .job_text = job_text,
					  .connection = connection,
					  .timeout = call->timeout,
					  .grace = MIN(call->timeout, MAX_GRACE) };
	auto_job struct job job = { 0 };
	struct error fault;

	if (job_decode(job_text, &job, err) < 0)
		return -1;
	monitor.signals = catch_termination();
	result_init(&monitor.result, &job);
	monitor.result.drops_files = true;
	monitor.end_due = monotonic_ms() + job.timeout_ms + call->timeout;
	extend_deadline(&monitor);
	if (plugin_spawn(call, &monitor.process, &fault) < 0) {
		error_fill(&fault, ERR_PLUGIN_MISSING, 0, "is not usable: %s", fault.message);
		end_with_fault(&monitor, &fault);
	} else if (relay_events(&monitor, &fault) < 0) {
		end_with_fault(&monitor, &fault);
	}
	plugin_finish(&monitor.process, monitor.grace);
	close_fd(&monitor.signals);
	event_reader_release(&monitor.reader);
	result_release(&monitor.result);
	return 0;
}
