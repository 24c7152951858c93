#include "actions/inflow.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "store/events.h"
#include "store/runs.h"

struct inflow {
	struct job job;
	struct intake intake;
};

static void inflow_free(struct inflow **inflow)
{
	if (!*inflow)
		return;
	intake_release(&(*inflow)->intake);
	job_release(&(*inflow)->job);
	free_pointer(inflow);
}

void inflow_forget(struct live *live, const char *id)
{
	LOCK(&live->lock);

	for (size_t i = 0; i < LIVE_STREAMS; i++)
		if (live->streams[i] && (!id || streq(live->streams[i]->job.id, id)))
			inflow_free(&live->streams[i]);
}

static struct inflow *take_out(struct live *live, const char *id)
{
	LOCK(&live->lock);

	for (size_t i = 0; i < LIVE_STREAMS; i++)
		if (live->streams[i] && streq(live->streams[i]->job.id, id))
			return steal(live->streams[i]);
	return NULL;
}

static void put_back(struct live *live, struct inflow *inflow)
{
	LOCK(&live->lock);

	for (size_t i = 0; i < LIVE_STREAMS && live->streams[live->next_stream]; i++)
		live->next_stream = (live->next_stream + 1) % LIVE_STREAMS;
	inflow_free(&live->streams[live->next_stream]);
	live->streams[live->next_stream] = inflow;
}

static int start_inflow(const struct live *live, const char *id, struct inflow **inflow,
			struct error *err)
{
	auto_buf struct buf text = { 0 };

	inflow_free(inflow);
	*inflow = xcalloc(1, sizeof(**inflow));
	if (run_get_text(live->db, id, "job", &text, err) < 0 ||
	    job_decode(&text, &(*inflow)->job, err) < 0)
		return -1;
	intake_init(&(*inflow)->intake, live->host, &(*inflow)->job, 0);
	return 0;
}

/* The store has more after a restart, and when another replica took the last request. */
static int catch_up(const struct live *live, struct intake *intake, struct error *err)
{
	auto_cursor struct event_cursor cursor = { live->db, intake->result.job->id,
						   intake->result.events };
	auto_buf struct buf encoded = { 0 };
	struct event event;
	int found;

	while ((found = event_cursor_next(&cursor, &event, err)) > 0) {
		intake->stored = event.number;
		buf_resize(&encoded, 0);
		event_encode(&event, &encoded);
		if (intake_add(intake, encoded.data, encoded.len, err) < 0)
			return -1;
	}
	return found;
}

/* One that was slow to cancel may have GitHub's own cancellation on its way. */
static bool may_stay(const struct live *live, const struct live_runner *runner)
{
	int64_t now = now_ms();

	if (runner->phase == RUNNER_CANCELLING && now - runner->since_ms > CANCEL_PATIENCE - SECOND)
		return false;
	return runner->kind && now - runner->created_ms < live->config->actions.lifetime;
}

/* Durably, for the runner is about to forget the job. */
static int store_ending(const struct live *live, struct live_runner *runner, struct intake *intake,
			struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	bool stays = may_stay(live, runner);
	int moved;

	if (transaction_begin(&transaction, live->db, DURABLE, err) < 0 ||
	    intake_store_ending(intake, err) < 0 ||
	    (moved = live_move(live, runner, stays ? RUNNER_IDLE : RUNNER_DISMISSED, err)) < 0)
		return -1;
	if (!moved)
		return error_retry(err, ERR_BUSY, 1, "the run has just changed; send that again");
	live->host->wake(live->host->context, runner->job);
	return transaction_commit(&transaction, err);
}

static int take_events(const struct live *live, struct live_runner *runner, struct intake *intake,
		       const struct buf *events, struct error *err)
{
	const struct event_reader *reader = &intake->reader;
	struct event first;

	if (event_decode(buf_text(events), events->len, &first, err) <= 0)
		return error_set(err, ERR_BAD_EVENTS, "the body does not start with an event");
	if (intake->result.ended || first.number != intake->result.events + 1)
		return 0;
	if (intake_add(intake, events->data, events->len, err) < 0)
		return -1;
	if (reader->used != reader->pending.len)
		return error_set(err, ERR_BAD_EVENTS, "the body does not end with an event");
	return intake->result.ended ? store_ending(live, runner, intake, err)
				    : intake_store(intake, err);
}

int inflow_add(struct live *live, struct live_runner *runner, const struct buf *events,
	       int64_t *count, struct error *err)
{
	auto_with(inflow_free) struct inflow *inflow = take_out(live, runner->job);

	if ((!inflow && start_inflow(live, runner->job, &inflow, err) < 0) ||
	    catch_up(live, &inflow->intake, err) < 0 ||
	    take_events(live, runner, &inflow->intake, events, err) < 0)
		return -1;
	*count = inflow->intake.result.events;
	if (!inflow->intake.result.ended)
		put_back(live, steal(inflow));
	return 0;
}
