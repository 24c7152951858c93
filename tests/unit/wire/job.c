#include "unit.h"

#include "wire/event.h"
#include "wire/job.h"

#define HEAD "ranproof-job 1\nid run_1\ntimeout-ms 9\nmax-output 9\nmax-tree 9\n"
#define STEP "step a\ntree main\narg true\ntimeout-ms 9\nprocesses 9\nmax-output 9\n"

static int decode(const char *text, struct job *job, struct error *err)
{
	auto_buf struct buf copy = { 0 };

	buf_puts(&copy, text);
	return job_decode(&copy, job, err);
}

TEST(any_bytes_survive_a_job_as_printable_ascii)
{
	auto_job struct job job = { 0 }, copy = { 0 };
	auto_buf struct buf text = { 0 };
	struct step *step;
	struct error err;

	assert_ok(decode(HEAD STEP "end\n", &job, &err));
	step = &job.steps[0];
	list_add(&step->argv, "");
	list_add(&step->argv, " a\\n\nend\ncommit x ");
	for (int byte = 0; byte < 256; byte++)
		buf_putc(&step->input, byte);
	append(step->files, step->file_count)->path = xstrdup("é");
	buf_puts(&step->files[0].data, "one\ntwo");

	job_encode(&job, &text);
	for (size_t i = 0; i < text.len; i++)
		assert_true(text.data[i] == '\n' || (text.data[i] >= ' ' && text.data[i] <= '~'));
	assert_contains(text.data, "\ndata one\\n\ndata two\n");
	assert_ok(job_decode(&text, &copy, &err));
	assert_string_equal(copy.steps[0].argv.items[1], "");
	assert_string_equal(copy.steps[0].argv.items[2], step->argv.items[2]);
	assert_int_equal(copy.steps[0].input.len, 256);
	assert_memory_equal(copy.steps[0].input.data, step->input.data, 256);
	assert_string_equal(copy.steps[0].files[0].path, "é");
}

TEST(a_job_that_is_not_understood_is_refused)
{
	static const char *const rows[][2] = {
		{ "ranproof-job 2\nend\n", "only version 1" },
		{ HEAD STEP "read-only\nend\n", "line 12: unknown key 'read-only'" },
		{ HEAD STEP, "cut off" },
		{ HEAD STEP "end\nstep b\n", "after 'end'" },
		{ HEAD STEP "processes 99\nend\n", "repeated 'processes'" },
		{ HEAD STEP "memory -1\nend\n", "bad or repeated 'memory'" },
		{ HEAD STEP "arg a\\x00\nend\n", "bad or repeated 'arg'" },
		{ HEAD STEP "arg \\q\nend\n", "not a key and a value" },
		{ HEAD STEP "data x\nend\n", "unknown key 'data'" },
		{ HEAD STEP "if ok:a\nend\n", "no earlier step" },
		{ HEAD STEP "copy-of ../x\nend\n", "tree name" },
		{ HEAD STEP STEP "end\n", "repeated name" },
		{ HEAD "end\n", "a step" },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_job struct job job = { 0 };
		struct error err;

		assert_int_equal(decode(rows[i][0], &job, &err), -1);
		assert_contains(err.message, rows[i][1]);
	}
}

TEST(an_event_is_whole_only_at_its_last_byte)
{
	struct event event = { 1, EVENT_OUTPUT, 2, STREAM_STDERR, .data = "a\n\0b", .len = 4 };
	auto_with(event_reader_release) struct event_reader reader = { 0 };
	auto_buf struct buf bytes = { 0 };
	struct error err;

	event_encode(&event, &bytes);
	for (size_t i = 0; i < bytes.len; i++) {
		event_reader_add(&reader, bytes.data + i, 1);
		assert_int_equal(event_reader_next(&reader, &event, &err), i + 1 == bytes.len);
	}
	assert_true(event.step == 2 && event.stream == STREAM_STDERR && event.len == 4);
	assert_memory_equal(event.data, "a\n\0b", 4);

	event_reader_add(&reader, "3 job-ended\n", 12);
	assert_int_equal(event_reader_next(&reader, &event, &err), -1);
	assert_string_equal(err.message, "event 2 is missing");
}

TEST(a_malformed_event_is_refused)
{
	static const char *const rows[] = {
		"\n",
		"1 finished\n",
		"1 job-started version=2\n",
		"1 step-started step=0 extra=1\n",
		"1 step-started step=0 step=1\n",
		"1 step-ended step=0 ending=exited ms=1\n",
		"1 step-ended step=0 ending=exited status=256 ms=1\n",
		"1 step-ended step=0 ending=passed status=0 ms=1\n",
		"1 output step=0 stream=stdout size=1\nab\n",
		"1 output step=0 stream=stdout size=99999999\n",
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		struct event event;
		struct error err;

		assert_int_equal(event_decode(rows[i], strlen(rows[i]), &event, &err), -1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_survive_a_job_as_printable_ascii),
		cmocka_unit_test(a_job_that_is_not_understood_is_refused),
		cmocka_unit_test(an_event_is_whole_only_at_its_last_byte),
		cmocka_unit_test(a_malformed_event_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
