/* A job that is accepted has one spelling, and any bytes can travel in a job. */
#include "wire/job.h"

#include "base/text.h"
#include "fuzz.h"

static void check_spelling(const struct job *job)
{
	auto_job struct job again = { 0 };
	auto_buf struct buf first = { 0 }, second = { 0 };
	struct error err;

	job_encode(job, &first);
	require(job_decode(&first, &again, &err) == 0);
	require(again.step_count == job->step_count);
	job_encode(&again, &second);
	require(same_bytes(&first, &second));

	/* A reader on a socket stops at the first of these. */
	require(streq(strstr(first.data, "\nend\n"), "\nend\n"));
}

static void check_carriage(const struct buf *bytes)
{
	auto_job struct job sent = { xstrdup("id"), 1, 1, 1 }, got = { 0 };
	struct step *step = job_add_step(&sent, "step", JOB_MAIN_TREE);
	auto_buf struct buf text = { 0 };
	struct error err;

	step->timeout_ms = step->processes = step->max_output_bytes = 1;
	list_add(&step->argv, bytes->data);
	buf_add(&step->input, bytes->data, bytes->len);
	job_encode(&sent, &text);
	require(job_decode(&text, &got, &err) == 0);
	require(got.step_count == 1 && got.steps->argv.len == 1);
	require(streq(got.steps->argv.items[0], bytes->data));
	require(same_bytes(&got.steps->input, bytes));
}

void fuzz(const struct buf *input)
{
	auto_job struct job job = { 0 };
	struct error err;

	if (job_decode(input, &job, &err) == 0)
		check_spelling(&job);
	else
		require(error_is(&err, ERR_BAD_JOB));
	check_carriage(input);
}
