#include "supervisor/shift.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/child.h"
#include "supervisor/flags.h"

static void write_log(const struct buf *text)
{
	struct error ignored;

	write_all(STDOUT_FILENO, text->data, text->len, &ignored);
}

static void dismiss_child(struct shift *shift)
{
	close_fd(&shift->input);
	close_fd(&shift->output);
	child_wait(&shift->retired);
	shift->retired = shift->child;
	shift->child = 0;
}

static void record_event(struct shift *shift, const struct event *event, struct buf *log)
{
	event_encode(event, &shift->events);
	shift->count = event->number;
	cilog_add(&shift->log, event, log);
	if (event->kind == EVENT_STEP_ENDED)
		shift->passed &= event->ending == ENDING_EXITED && event->status == 0;
	if (event->kind != EVENT_JOB_ENDED)
		return;
	shift->passed &= !event->code[0];
	cilog_end(&shift->log, log);
	shift->phase = SHIFT_OVER;
	dismiss_child(shift);
}

/* For a job that no supervisor has had. */
static void refuse_job(struct shift *shift, const char *code, const char *message)
{
	struct event ended = { .number = 1, .kind = EVENT_JOB_ENDED };
	auto_buf struct buf log = { 0 };
	struct error reason;

	error_fill(&reason, code, 0, "%s", message);
	event_set_reason(&ended, &reason);
	record_event(shift, &ended, &log);
	write_log(&log);
}

void shift_prepare(struct shift *shift)
{
	auto_list struct list argv = { 0 };
	int ends[2];

	if (shift->child > 0 || pipe2(ends, O_CLOEXEC) < 0)
		return;
	list_add_all(&argv, &shift->command);
	list_add(&argv, "--lifeline");
	if (shift->keep) {
		list_add(&argv, "--keep");
		list_addf(&argv, KEPT_DIR "/%s", shift->keep);
	}
	shift->child = child_start(argv.items, ends[0], -1, &shift->output);
	shift->input = ends[1];
	close(ends[0]);
}

static void run_shift(struct shift *shift)
{
	struct error err;

	replace_string(&shift->fetched, shift->job.commit);
	shift->fetched_lfs = shift->job.lfs;
	shift_prepare(shift);
	shift->phase = SHIFT_RUNNING;
	if (write_all(shift->input, shift->text.data, shift->text.len, &err) == 0)
		return;
	shift->broken = true;
	refuse_job(shift, "runner_failed", "the runner could not start a supervisor; run it again");
}

static void finish_fetching(struct shift *shift)
{
	close_fd(&shift->output);
	if (child_wait(&shift->child))
		run_shift(shift);
	else
		refuse_job(
			shift, "fetch_failed",
			"the runner could not fetch the commit; check that it still exists, with any "
			"files in Git LFS, and run it again");
}

static int start_fetching(struct shift *shift, struct error *err)
{
	auto_list struct list argv = { 0 };

	if (write_file("job", shift->text.data, shift->text.len, 0600, err) < 0)
		return -1;
	free_pointer(&shift->fetched);
	list_split(&argv, "bash -eo pipefail fetch", " ");
	shift->child = child_start(argv.items, -1, -1, &shift->output);
	shift->phase = SHIFT_FETCHING;
	if (shift->child < 0)
		finish_fetching(shift);
	return 0;
}

static const char *tree_to_keep(const struct job *job)
{
	for (size_t i = 0; job->step_count && i < job->steps->labels.len; i++) {
		const char *name = after_prefix(job->steps->labels.items[i], JOB_KEEP_LABEL "=");

		if (name && made_of(name, HEX_DIGITS))
			return name;
	}
	return NULL;
}

static void forget_job(struct shift *shift)
{
	buf_release(&shift->text);
	job_release(&shift->job);
	buf_release(&shift->events);
	event_reader_release(&shift->reader);
	cilog_release(&shift->log);
	shift->count = 0;
}

int shift_begin(struct shift *shift, struct buf *text, struct error *err)
{
	auto_buf struct buf log = { 0 };
	bool is_first = !shift->text.len, is_fetched;
	const char *keep;

	forget_job(shift);
	shift->text = *text;
	*text = (struct buf){ 0 };
	if (job_decode(&shift->text, &shift->job, err) < 0)
		return -1;
	shift->passed = true;
	cilog_begin(&log);
	frame_encode_title(shift->job.id, &log);
	write_log(&log);
	cilog_expect(&shift->log, &shift->job);

	keep = tree_to_keep(&shift->job);
	is_fetched = is_first || (streq(shift->fetched, shift->job.commit) &&
				  (shift->fetched_lfs || !shift->job.lfs));
	if (!is_fetched || (keep ? !streq(keep, shift->keep) : shift->keep != NULL))
		dismiss_child(shift);
	/* A spare that is slow to start would make room for its tree by removing this job's. */
	if (keep && shift->child <= 0)
		child_wait(&shift->retired);
	replace_string(&shift->keep, keep);
	if (!is_fetched)
		return start_fetching(shift, err);
	run_shift(shift);
	return 0;
}

/* With no trailer in the log, and no last event, the job is lost. */
static void lose_supervisor(struct shift *shift)
{
	shift->broken = true;
	shift->passed = false;
	shift->phase = SHIFT_OVER;
	dismiss_child(shift);
}

void shift_attend(struct shift *shift)
{
	auto_buf struct buf data = { 0 }, log = { 0 };
	bool more = child_read(shift->output, &data);
	struct event event;
	struct error ignored;
	int found = 0;

	if (shift->phase == SHIFT_FETCHING) {
		if (!more)
			finish_fetching(shift);
		return;
	}
	event_reader_add(&shift->reader, data.data, data.len);
	while (shift->phase == SHIFT_RUNNING &&
	       (found = event_reader_next(&shift->reader, &event, &ignored)) > 0)
		record_event(shift, &event, &log);
	write_log(&log);
	if (shift->phase == SHIFT_RUNNING && (!more || found < 0))
		lose_supervisor(shift);
}

void shift_cancel(struct shift *shift)
{
	if (shift->phase == SHIFT_RUNNING)
		close_fd(&shift->input);
	if (shift->phase != SHIFT_FETCHING)
		return;
	/* git removes its locks on this signal. */
	kill(-shift->child, SIGTERM);
	refuse_job(shift, "cancelled", "the job was cancelled");
}

void shift_release(struct shift *shift)
{
	dismiss_child(shift);
	child_wait(&shift->retired);
	forget_job(shift);
	list_release(&shift->command);
	free(shift->fetched);
	free(shift->keep);
}
