#include "providers/intake.h"

#include "base/text.h"

/* Room for the events' own lines, and for the tail that each step keeps past the job's limit. */
#define ALLOWANCE ((int64_t)128 << 20)

int intake_check_size(const struct job *job, int64_t received, struct error *err)
{
	if (received > job->max_output_bytes + ALLOWANCE)
		return error_set(err, ERR_BAD_EVENTS,
				 "far more came back than the job's limit on output");
	return 0;
}

void intake_init(struct intake *intake, const struct provider_host *host, const struct job *job,
		 int64_t stored)
{
	*intake = (struct intake){ host, .stored = stored };
	result_init(&intake->result, job);
	intake->result.drops_files = true;
}

/* A supervisor cancels its job when the runner stops or dies, too. */
static bool is_unasked_cancel(const struct intake *intake, const struct event *event)
{
	if (!intake->cancelled || *intake->cancelled)
		return false;
	return event->kind == EVENT_STEP_ENDED
		       ? event->ending == ENDING_CANCELLED
		       : event->kind == EVENT_JOB_ENDED && streq(event->code, "cancelled");
}

/* A step whose ending is stored already has been observed. */
static void observe(struct intake *intake, const struct event *event)
{
	const struct provider_host *host = intake->host;
	const struct job *job = intake->result.job;
	auto_observation struct observation observation = { 0 };

	if (observer_add(&intake->observer, job, event,
			 event->number > intake->stored ? &observation : NULL))
		host->store_observation(host->context, job->id, (size_t)event->step, &observation);
}

int intake_add(struct intake *intake, const void *data, size_t len, struct error *err)
{
	struct result *result = &intake->result;
	struct event event;
	int found = 0;

	if (intake_check_size(result->job, intake->received += (int64_t)len, err) < 0)
		return -1;
	event_reader_add(&intake->reader, data, len);
	while (!result->ended && (found = event_reader_next(&intake->reader, &event, err)) > 0) {
		if (is_unasked_cancel(intake, &event))
			return error_set(
				err, ERR_RUNNER_LOST,
				"the runner stopped while the job ran; run it again if that is safe");
		if (result_add(result, &event, err) < 0)
			return -1;
		observe(intake, &event);
		if (event.number <= intake->stored)
			continue;
		if (result->current < result->job->step_count) {
			event_encode(&event, &intake->batch);
			intake->batch_last = event.number;
		} else {
			event_encode(&event, &intake->ending);
		}
	}
	return found < 0 ? -1 : 0;
}

int intake_store(struct intake *intake, struct error *err)
{
	const struct provider_host *host = intake->host;

	if (intake->batch.len == 0)
		return 0;
	if (host->store_events(host->context, intake->result.job->id, &intake->batch,
			       intake->batch_last, err) < 0)
		return -1;
	intake->stored = intake->batch_last;
	buf_resize(&intake->batch, 0);
	return 0;
}

int intake_store_ending(struct intake *intake, struct error *err)
{
	buf_add(&intake->batch, intake->ending.data, intake->ending.len);
	buf_resize(&intake->ending, 0);
	intake->batch_last = intake->result.events;
	return intake_store(intake, err);
}

void intake_release(struct intake *intake)
{
	event_reader_release(&intake->reader);
	result_release(&intake->result);
	observer_release(&intake->observer);
	buf_release(&intake->batch);
	buf_release(&intake->ending);
}
