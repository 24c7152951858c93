#include "supervisor/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "supervisor/collect.h"
#include "supervisor/note.h"

#define WATCH_CHUNK ((size_t)256 << 10)

/* A command that lost a worker to the kernel may wait for it for ever. */
#define WATCH_MEMORY_INTERVAL SECOND

/* How long init gets to end the processes. */
#define WATCH_PATIENCE (30 * SECOND)

static char watch_buffer[WATCH_CHUNK];

/*
 * Edge-triggered, because epoll then lists the pipes in the order in which they were first written
 * to, which is all that can be known of the order between them.
 */
static int arm_pipe(const struct watch *watch, int operation, enum stream stream)
{
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET, .data.u32 = stream };

	return epoll_ctl(watch->pipes, operation, watch->jail->outputs[stream], &interest);
}

/* True if the pipe may hold more. */
static bool read_pipe(struct watch *watch, enum stream stream)
{
	int fd = watch->jail->outputs[stream];
	ssize_t len = read(fd, watch_buffer, sizeof(watch_buffer));

	if (len <= 0)
		return false;
	output_add(watch->output, stream, watch_buffer, (size_t)len);
	return true;
}

static void read_pipes(struct watch *watch)
{
	struct epoll_event ready[2];
	int count = epoll_wait(watch->pipes, ready, COUNT(ready), 0);

	/* Arming a pipe again lists it once more if the read did not empty it. */
	for (int i = 0; i < count; i++)
		if (read_pipe(watch, ready[i].data.u32))
			arm_pipe(watch, EPOLL_CTL_MOD, ready[i].data.u32);
}

static void feed_input(struct watch *watch)
{
	const struct buf *input = &watch->step->input;
	ssize_t len =
		write(watch->jail->input, buf_text(input) + watch->fed, input->len - watch->fed);

	watch->fed += len > 0 ? (size_t)len : 0;
	if (watch->fed == input->len || (len < 0 && errno != EAGAIN))
		close_fd(&watch->jail->input);
}

static enum stop reason_to_stop(struct watch *watch, int64_t now)
{
	if (watch->output->channel->cancelled)
		return STOP_CANCELLED;
	if (now >= watch->ends)
		return watch->ends == watch->job_deadline ? STOP_JOB_TIME : STOP_STEP_TIME;
	if (now < watch->next_check)
		return STOP_NONE;
	watch->next_check = now + WATCH_MEMORY_INTERVAL;
	return cgroup_limit_met(&watch->jail->cgroup, CONTROLLER_MEMORY) ? STOP_MEMORY : STOP_NONE;
}

/* False once there is no use in waiting for init. */
static bool enforce_limits(struct watch *watch)
{
	int64_t now = monotonic_ms();

	if (watch->evidence.stop)
		return now < watch->ends;
	watch->evidence.stop = reason_to_stop(watch, now);
	if (watch->evidence.stop) {
		jail_stop(watch->jail);
		watch->ends = watch->next_check = now + WATCH_PATIENCE;
	}
	return true;
}

static void await_exit(struct watch *watch)
{
	struct channel *channel = watch->output->channel;
	enum {
		INIT,
		PIPES,
		INPUT,
		PROXY
	};
	struct note note;

	while (enforce_limits(watch)) {
		struct pollfd watched[] = {
			[INIT] = { watch->jail->init_notes, POLLIN, 0 },
			[PIPES] = { channel_full(channel) ? -1 : watch->pipes, POLLIN, 0 },
			[INPUT] = { watch->jail->input, POLLOUT, 0 },
			[PROXY] = { watch->proxy->notes, POLLIN, 0 },
		};

		channel_wait(channel, watched, COUNT(watched),
			     MIN(MIN(watch->ends, watch->next_check), watch->output->due));
		if (watched[PIPES].revents)
			read_pipes(watch);
		if (watched[INPUT].revents)
			feed_input(watch);
		if (watched[PROXY].revents)
			proxy_report(watch->proxy, channel, watch->output->step);
		if (monotonic_ms() >= watch->output->due)
			output_flush(watch->output);
		if (watched[INIT].revents) {
			watch->evidence.exited =
				note_receive(watch->jail->init_notes, &note, NULL) == NOTE_EXITED;
			watch->evidence.wait_status = note.status;
			return;
		}
	}
}

static bool is_after(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec ? a.tv_nsec > b.tv_nsec : a.tv_sec > b.tv_sec;
}

/* Returns a time that parts the files written so far from all later ones, whose clock may lag. */
static struct timespec divide_time(void)
{
	struct timespec now, coarse;

	clock_gettime(CLOCK_REALTIME, &now);
	for (int tries = 0; tries < 100; tries++, usleep(500))
		if (clock_gettime(CLOCK_REALTIME_COARSE, &coarse) < 0 || is_after(coarse, now))
			break;
	return now;
}

/* Both must be new: a copy can bring an mtime from the future, and a chmod moves the ctime. */
static bool is_new(const struct watch *watch, const struct stat *status)
{
	return is_after(status->st_mtim, watch->began) && is_after(status->st_ctim, watch->began);
}

/* The file was opened inside the jail, where nothing is left that could change it. */
static bool take_file(struct watch *watch, const struct note *note, int fd)
{
	if (fd < 0 || note->file.st_size < 0)
		return false;
	if (watch->step->collect_new && !is_new(watch, &note->file))
		return true;
	return send_file(watch->sender, note->text, fd, note->file.st_size);
}

static void await_files(struct watch *watch)
{
	int init = watch->jail->init_notes;
	enum note_kind kind;
	struct note note;
	int count = 0;

	for (;;) {
		auto_close int fd = -1;

		kind = send_await(watch->sender, init) ? note_receive(init, &note, &fd)
						       : NOTE_HANGUP;
		if (kind != NOTE_FILE || ++count > COLLECT_MAX_FILES)
			break;
		if (!take_file(watch, &note, fd))
			error_fill(&watch->evidence.trouble, ERR_COLLECT_INCOMPLETE, 0,
				   "a collected file could not be read to its end");
	}
	watch->jail->finished = kind == NOTE_DONE;
	if (kind == NOTE_FAILED)
		error_fill(&watch->evidence.trouble, note.code, 0, "%s", note.text);
	else if (kind != NOTE_DONE)
		error_fill(&watch->evidence.trouble, ERR_COLLECT_INCOMPLETE, 0,
			   "the sandbox did not finish looking through its files");
}

static void gather_remains(struct watch *watch)
{
	int64_t until = monotonic_ms() + WATCH_PATIENCE;
	int starved;

	/* Either way no process is left to write, so the pipes end, unless a ferry has lied. */
	if (!watch->evidence.exited)
		process_end(&watch->jail->init);
	read_pipes(watch);
	for (enum stream stream = STREAM_STDOUT; stream <= STREAM_STDERR; stream++)
		while (read_pipe(watch, stream) && monotonic_ms() < until)
			continue;
	output_close(watch->output);
	proxy_report(watch->proxy, watch->output->channel, watch->output->step);
	watch->evidence.fork_refused = cgroup_limit_met(&watch->jail->cgroup, CONTROLLER_PIDS);
	starved = jail_starved(watch->jail, watch->evidence.exited);
	watch->evidence.oom_killed = starved > 0;
	/* A container's counters go with it, and without them an exit proves nothing. */
	if (starved < 0)
		watch->evidence.exited = false;
	if (watch->evidence.exited)
		await_files(watch);
	if (watch->evidence.stop != STOP_CANCELLED)
		send_streams(watch->sender, !watch->evidence.exited || watch->evidence.wait_status);
}

int watch_step(struct watch *watch, struct error *err)
{
	struct channel *channel = watch->output->channel;
	auto_close int pipes = watch->pipes = epoll_create1(EPOLL_CLOEXEC);
	int64_t started;

	if (pipes < 0 || arm_pipe(watch, EPOLL_CTL_ADD, STREAM_STDOUT) < 0 ||
	    arm_pipe(watch, EPOLL_CTL_ADD, STREAM_STDERR) < 0)
		return error_sys(err, "cannot watch the command's output");
	feed_input(watch);

	/* If the command runs at all, the reader has been told. */
	channel_emit(channel,
		     (struct event){ .kind = EVENT_STEP_STARTED, .step = watch->output->step });
	if (!channel_drain(channel, watch->job_deadline)) {
		watch->evidence.stop = channel->cancelled ? STOP_CANCELLED : STOP_JOB_TIME;
		return 0;
	}
	if (watch->step->collect_new)
		watch->began = divide_time();
	started = monotonic_ms();
	watch->ends = MIN(started + watch->step->timeout_ms, watch->job_deadline);
	watch->next_check = started + WATCH_MEMORY_INTERVAL;
	jail_start(watch->jail);
	await_exit(watch);
	watch->ms = monotonic_ms() - started;
	gather_remains(watch);
	return 0;
}
