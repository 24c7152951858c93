/*
 * However a stream of events is cut up, it gives the same result. What would be stored of it gives
 * that result again, and is a pass only if every step said so.
 */
#include <sys/param.h>

#include "fuzz.h"
#include "job/plan.h"
#include "job/view.h"

static void check_json(json_t *view)
{
	auto_json json_t *owned = view;
	auto_free char *text = json_dumps(owned, JSON_COMPACT);

	require(text);
}

/* Adds the events that are accepted to `stored`. Returns how many steps exited with 0. */
static size_t take_events(struct result *result, const struct buf *stream, size_t piece,
			  struct buf *stored)
{
	auto_with(event_reader_release) struct event_reader reader = { 0 };
	struct event event;
	struct error err;
	size_t passes = 0;
	int found = 0;

	for (size_t at = 0; at < stream->len && found == 0; at += piece) {
		event_reader_add(&reader, stream->data + at, MIN(piece, stream->len - at));
		while ((found = event_reader_next(&reader, &event, &err)) > 0 &&
		       result_add(result, &event, &err) == 0) {
			json_t *view = view_event(result->job, &event);

			if (view)
				check_json(view);
			event_encode(&event, stored);
			passes += event.kind == EVENT_STEP_ENDED && event.ending == ENDING_EXITED &&
				  event.status == 0;
		}
	}
	return passes;
}

static json_t *play(const struct job *job, const struct buf *stream, size_t piece,
		    struct buf *stored)
{
	auto_result struct result result = { 0 };
	size_t passes;

	result_init(&result, job);
	passes = take_events(&result, stream, piece, stored);
	result_close(&result, ENDING_LOST, &(struct error){ "cut", "cut off" }, stored);
	require(result_all_passed(&result) == (passes == job->step_count));
	return view_result(&result);
}

void fuzz(const struct buf *input)
{
	auto_job struct job job = { 0 };
	auto_buf struct buf stored = { 0 }, stored_split = { 0 }, stored_again = { 0 };
	auto_json json_t *whole = NULL, *split = NULL, *again = NULL;

	job_add_step(&job, STEP_CHECKOUT, JOB_MAIN_TREE)->setup = true;
	job_add_step(&job, "lint", JOB_MAIN_TREE);
	job_add_step(&job, "test", JOB_MAIN_TREE);
	whole = play(&job, input, input->len, &stored);
	split = play(&job, input, piece_size(input), &stored_split);
	again = play(&job, &stored, stored.len, &stored_again);
	require(same_bytes(&stored, &stored_split) && json_equal(whole, split));
	require(same_bytes(&stored, &stored_again) && json_equal(whole, again));
	check_json(json_incref(whole));
}
