#include "launch/plugin_watch.h"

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

/* To end a cancelled job, or to clear up. The service waits a little longer than this. */
#define MAX_GRACE (20 * SECOND)

struct watcher {
	struct plugin_process process;
	const struct buf *job_text;
	size_t sent;
	int connection, signals;
	struct event_reader reader;
	struct result result;
	bool cancelled;
	int64_t patience, grace;
	int64_t next_due; /* the next sign of life, or the end of the step that is running */
	int64_t end_due;  /* job-ended */
};

static void cancel(struct watcher *watcher)
{
	if (watcher->cancelled)
		return;
	watcher->cancelled = true;
	watcher->end_due = MIN(watcher->end_due, monotonic_ms() + watcher->grace);
	close_fd(&watcher->process.input);
}

static bool in_step(const struct result *result)
{
	return result->current < result->job->step_count &&
	       result->outcomes[result->current].started;
}

static void note_life(struct watcher *watcher)
{
	if (!in_step(&watcher->result))
		watcher->next_due = monotonic_ms() + watcher->patience;
}

static void send_job(struct watcher *watcher)
{
	ssize_t len = write(watcher->process.input, watcher->job_text->data + watcher->sent,
			    watcher->job_text->len - watcher->sent);

	watcher->sent += len > 0 ? (size_t)len : 0;
}

/* The time that a slow reader takes is not held against the plug-in. */
static void pass_on(struct watcher *watcher, const struct buf *events)
{
	int64_t before = monotonic_ms(), held;
	struct error ignored;

	if (write_all(watcher->connection, events->data, events->len, &ignored) < 0)
		cancel(watcher);
	held = monotonic_ms() - before;
	watcher->next_due += held;
	watcher->end_due += held;
}

/* Moves the whole events that have arrived to `sound`, up to the first that is wrong. */
static int check_events(struct watcher *watcher, struct buf *sound, struct error *err)
{
	struct result *result = &watcher->result;
	struct event event;
	int found = 0;

	while (!result->ended && (found = event_reader_next(&watcher->reader, &event, err)) > 0) {
		if (result_add(result, &event, err) < 0)
			return -1;
		event_encode(&event, sound);
		note_life(watcher);
		if (event.kind == EVENT_STEP_STARTED)
			watcher->next_due = monotonic_ms() + watcher->patience +
					    result->job->steps[event.step].timeout_ms;
	}
	return found < 0 ? -1 : 0;
}

static int take_events(struct watcher *watcher, struct error *err)
{
	auto_buf struct buf sound = { 0 };
	auto_free char *fate = NULL;
	char chunk[65536];
	ssize_t got = read(watcher->process.events, chunk, sizeof(chunk));
	int status;

	if (got <= 0) {
		fate = plugin_fate(&watcher->process);
		return error_set(err, ERR_PLUGIN_CRASHED, "%s before the job ended", fate);
	}
	event_reader_add(&watcher->reader, chunk, (size_t)got);
	status = check_events(watcher, &sound, err);
	pass_on(watcher, &sound);
	return status < 0 ? error_wrap(err, "broke the protocol") : 0;
}

static int check_time(const struct watcher *watcher, struct error *err)
{
	int64_t now = monotonic_ms();

	if (now < MIN(watcher->next_due, watcher->end_due))
		return 0;
	if (watcher->cancelled)
		return error_set(err, ERR_PLUGIN_HUNG, "did not end the job when it was cancelled");
	return error_set(err, ERR_PLUGIN_HUNG, "was %s for %s (sandbox.plugin_timeout)",
			 in_step(&watcher->result) || now >= watcher->end_due ? "past a timeout"
									      : "silent",
			 duration_text(watcher->patience).text);
}

/* Fails if the plug-in does not end the job. The message then lacks its subject. */
static int follow(struct watcher *watcher, struct error *err)
{
	struct plugin_process *process = &watcher->process;

	while (!watcher->result.ended) {
		int64_t wait = MIN(watcher->next_due, watcher->end_due) - monotonic_ms();
		struct pollfd watched[] = {
			{ watcher->sent < watcher->job_text->len ? process->input : -1, POLLOUT },
			{ watcher->cancelled ? -1 : watcher->connection, POLLRDHUP },
			{ watcher->cancelled ? -1 : watcher->signals, POLLIN },
			{ process->remarks, POLLIN },
			{ process->events, POLLIN },
		};

		if (check_time(watcher, err) < 0)
			return -1;
		poll(watched, COUNT(watched), (int)MAX(0, MIN(wait, HOUR)));
		if (watched[0].revents)
			send_job(watcher);
		if (watched[1].revents || watched[2].revents)
			cancel(watcher);
		if (watched[3].revents) {
			plugin_hear(process);
			note_life(watcher);
		}
		if (watched[4].revents && take_events(watcher, err) < 0)
			return -1;
	}
	return 0;
}

/*
 * A plug-in may have begun what it had no time to report. So the job counts as not started only if
 * we get every byte of it back.
 */
static void give_up(struct watcher *watcher, const struct error *fault)
{
	struct plugin_process *process = &watcher->process;
	bool untouched = plugin_take_back(process) == watcher->sent;
	const char *remark = process->last_remark;
	auto_buf struct buf events = { 0 };
	struct error reason;

	error_fill(&reason, fault->code, 0, "the provider '%s' %s%s%s", process->call->name,
		   fault->message, remark ? "; it last said: " : "", remark ? remark : "");
	result_close(&watcher->result, untouched ? ENDING_NOT_STARTED : ENDING_LOST, &reason,
		     &events);
	pass_on(watcher, &events);
}

/* Nobody else would kill a plug-in that hangs, so what would end this process only cancels. */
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

int plugin_watch(const struct plugin_call *call, const struct buf *job_text, int connection,
		 struct error *err)
{
	struct watcher watcher = { .job_text = job_text,
				   .connection = connection,
				   .patience = call->patience,
				   .grace = MIN(call->patience, MAX_GRACE) };
	auto_job struct job job = { 0 };
	struct error fault;

	if (job_decode(job_text, &job, err) < 0)
		return -1;
	watcher.signals = catch_termination();
	result_init(&watcher.result, &job);
	watcher.result.drops_files = true;
	watcher.end_due = monotonic_ms() + job.timeout_ms + call->patience;
	note_life(&watcher);
	if (plugin_spawn(call, &watcher.process, &fault) < 0) {
		error_fill(&fault, ERR_PLUGIN_MISSING, 0, "is not usable: %s", fault.message);
		give_up(&watcher, &fault);
	} else if (follow(&watcher, &fault) < 0) {
		give_up(&watcher, &fault);
	}
	plugin_finish(&watcher.process, watcher.grace);
	close_fd(&watcher.signals);
	event_reader_release(&watcher.reader);
	result_release(&watcher.result);
	return 0;
}
