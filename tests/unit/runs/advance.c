/* A run's life, with a provider that has one slot. The test takes the place of the workers. */
#include "stores.h"

#include "base/text.h"
#include "runs/advance.h"
#include "runs/control.h"
#include "runs/run_view.h"
#include "runs/submit.h"
#include "store/events.h"

/* As many failures in a row as exhaust the work, if the error is not worth a retry. */
#define EXHAUSTED 10

struct fixture {
	struct provider provider; /* first, so that its functions can find the rest */
	struct config config;
	struct notifier notifier;
	struct meter meter;
	struct provider_set providers;
	struct buf callback_key;
	struct preview_urls preview_urls;
	struct service service;
	struct db *db;

	/* What the provider is to do, and what it has done. */
	bool ends_jobs;
	struct error advance_fault, clean_fault;
	struct buf calls;
};

static int fake_advance(struct provider *self, struct provider_run *run, struct error *err)
{
	struct fixture *f = (struct fixture *)self;

	if (f->advance_fault.code[0]) {
		*err = f->advance_fault;
		return -1;
	}
	run->wait_ms = HOUR;
	if (run->begun)
		return f->ends_jobs ? provider_run_end_cancelled(run) : 0;
	buf_printf(&f->calls, "start %s; ", run->job->id);
	run->begun = run->running = true;
	return run->save(run, err);
}

static int fake_clean(struct provider *self, struct provider_run *run, struct error *err)
{
	struct fixture *f = (struct fixture *)self;

	buf_printf(&f->calls, "clean %s; ", run->job->id);
	*err = f->clean_fault;
	return err->code[0] ? -1 : 0;
}

static int set_up(void **state)
{
	struct fixture *f = *state = xcalloc(1, sizeof(*f));
	struct error err;

	assert_ok(config_load("/dev/null", &f->config, &err));
	f->provider = (struct provider){ "namespace", .live_output = true, .capacity = 1,
					 .advance = fake_advance, .clean = fake_clean };
	provider_set_add(&f->providers, &f->provider);
	f->db = store_at(NULL);
	f->notifier = (struct notifier)NOTIFIER_INIT;
	f->notifier.workers = workers_new(f->db, NULL);
	f->meter = (struct meter)METER_INIT;
	f->service = (struct service){
		.config = &f->config,
		.db = f->db,
		.workers = f->notifier.workers,
		.notifier = &f->notifier,
		.meter = &f->meter,
		.providers = &f->providers,
		.callback_key = &f->callback_key,
		.preview_urls = &f->preview_urls,
		.max_failures = 4,
	};
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	buf_release(&f->calls);
	meter_release(&f->meter);
	free(f->providers.items);
	workers_free(f->notifier.workers);
	db_free(f->db);
	config_release(&f->config);
	free(f);
	return 0;
}

static void submit(struct fixture *f, const char *id)
{
	auto_json json_t *json = json_pack("{s:s}", "command", "true");
	auto_request struct request request = { 0 };
	auto_run struct run run = { 0 };
	struct error err;

	assert_ok(request_from_json(json, &request, &err));
	assert_ok(
		run_submit(&f->service, &(struct submission){ id, "owner", &request }, &run, &err));
}

static void execute(struct fixture *f, const char *sql)
{
	struct error err;

	assert_ok(db_script(f->db, sql, &err));
}

/* Takes one pass over the run, as a worker would after so many failures. Returns its status. */
static int take_pass(struct fixture *f, const char *id, int64_t failures)
{
	auto_work struct work work = { 0 };
	int64_t wait_ms = WORK_DONE, due;
	struct error err;
	int status;

	assert_ok(db_write(f->db, "UPDATE work SET due_ms = 0, failures = $2 WHERE subject = $1",
			   VALUES(TEXT(id), NUMBER(failures)), &err));
	assert_int_equal(work_claim(f->db, "", &work, &due, &err), 1);
	assert_string_equal(work.subject, id);
	status = advance_run(&f->service, &work, &wait_ms, &err);
	if (status == 0 && wait_ms == WORK_DONE)
		assert_ok(work_finish(f->db, &work, &err));
	else
		assert_ok(work_defer(f->db, &work, now_ms() + (status < 0 ? HOUR : wait_ms), &err));
	return status;
}

static int64_t rows_of_work(struct fixture *f, const char *id)
{
	struct error err;
	int64_t rows;

	assert_ok(work_count(f->db, id, &rows, &err));
	return rows;
}

/* Loads the run as a caller sees it. `code` is that of its reason. */
static void assert_ended(struct fixture *f, const char *id, const char *ending, struct code code)
{
	auto_run struct run run = { 0 };
	auto_json json_t *view = NULL;
	struct error err;

	assert_int_equal(run_load(f->db, id, &run, &err), 1);
	assert_ok(run_view(&f->service, &run, &view, &err));
	assert_string_equal(json_text_at(view, "state"), "done");
	assert_string_equal(json_text_at(view, "ending"), ending);
	assert_string_equal(json_text_at(view, "reason.code"), code.name);
	assert_int_equal(events_have_ended(f->db, id, &err), 1);
}

/* Leaves run_a running, and run_b waiting for its slot. */
static void start_one_of_two(struct fixture *f)
{
	submit(f, "run_a");
	submit(f, "run_b");
	assert_int_equal(take_pass(f, "run_b", 0), 0);
	assert_int_equal(take_pass(f, "run_a", 0), 0);
	assert_string_equal(f->calls.data, "start run_a; ");
}

static void assert_cleaned_and_succeeded_by_next(struct fixture *f)
{
	assert_int_equal(take_pass(f, "run_a", 0), 0);
	assert_int_equal(take_pass(f, "run_b", 0), 0);
	assert_string_equal(f->calls.data, "start run_a; clean run_a; start run_b; ");
	assert_int_equal(rows_of_work(f, "run_a"), 0);
}

TEST(runs_get_their_slots_in_the_order_of_submission)
{
	struct fixture *f = *state;

	start_one_of_two(f);
	f->ends_jobs = true;
	assert_int_equal(take_pass(f, "run_a", 0), 0);
	assert_ended(f, "run_a", "cancelled", ERR_CANCELLED);
	assert_cleaned_and_succeeded_by_next(f);
}

TEST(a_run_that_is_cancelled_before_it_starts_passes_on_its_slot)
{
	struct fixture *f = *state;
	struct error err;

	submit(f, "run_a");
	submit(f, "run_b");
	assert_ok(run_cancel(&f->service, "run_a", &err));
	assert_int_equal(take_pass(f, "run_a", 0), 0);
	assert_ended(f, "run_a", "cancelled", ERR_CANCELLED);
	assert_int_equal(take_pass(f, "run_b", 0), 0);
	assert_string_equal(f->calls.data, "start run_b; ");
}

TEST(a_failing_provider_gets_more_tries_once_the_job_may_be_running)
{
	struct fixture *f = *state;

	start_one_of_two(f);
	error_fill(&f->advance_fault, ERR_RUNNER_UNAVAILABLE, SECOND, "scripted");
	assert_int_equal(take_pass(f, "run_a", 19), -1);
	assert_int_equal(take_pass(f, "run_a", 20), 0);
	assert_ended(f, "run_a", "lost", ERR_RUNNER_UNAVAILABLE);
	assert_int_equal(take_pass(f, "run_a", 0), 0);
	assert_int_equal(take_pass(f, "run_b", 3), -1);
	assert_int_equal(take_pass(f, "run_b", 4), 0);
	assert_ended(f, "run_b", "not_started", ERR_RUNNER_UNAVAILABLE);
}

static void assert_lost_after(struct fixture *f, const char *damage)
{
	start_one_of_two(f);
	execute(f, damage);
	f->ends_jobs = true;
	assert_int_equal(take_pass(f, "run_a", EXHAUSTED - 1), -1);
	assert_int_equal(take_pass(f, "run_a", EXHAUSTED), 0);
	assert_ended(f, "run_a", "lost", ERR_STORE_DAMAGED);
	assert_cleaned_and_succeeded_by_next(f);
}

#define JOB_OF_A " WHERE run_id = 'run_a' AND name = 'job'"
#define DAMAGE_JOB "UPDATE run_texts SET body = 'nonsense'" JOB_OF_A

TEST(a_run_whose_job_is_unreadable_is_lost)
{
	assert_lost_after(*state, DAMAGE_JOB);
}

TEST(a_run_that_has_begun_and_has_no_job_is_lost_and_not_planned_again)
{
	assert_lost_after(*state, "DELETE FROM run_texts" JOB_OF_A);
}

TEST(a_run_whose_events_are_unreadable_is_lost)
{
	assert_lost_after(*state, "INSERT INTO events VALUES ('run_a', 1, 'nonsense')");
}

TEST(if_that_cannot_be_stored_the_run_is_tried_again)
{
	struct fixture *f = *state;

	start_one_of_two(f);
	execute(f, DAMAGE_JOB);
	execute(f,
		"CREATE TRIGGER refuse BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'no'); END");
	assert_int_equal(take_pass(f, "run_a", EXHAUSTED), -1);
	execute(f, "DROP TRIGGER refuse");
	assert_int_equal(take_pass(f, "run_a", EXHAUSTED), 0);
	assert_ended(f, "run_a", "lost", ERR_STORE_DAMAGED);
}

TEST(cleaning_is_given_up_in_the_end_and_the_result_stands)
{
	struct fixture *f = *state;

	start_one_of_two(f);
	f->ends_jobs = true;
	error_fill(&f->clean_fault, ERR_GITHUB_NOT_FOUND, 0, "scripted");
	assert_int_equal(take_pass(f, "run_a", 0), 0);
	assert_int_equal(take_pass(f, "run_a", EXHAUSTED - 1), -1);
	assert_int_equal(take_pass(f, "run_a", EXHAUSTED), 0);
	assert_int_equal(rows_of_work(f, "run_a"), 0);
	assert_ended(f, "run_a", "cancelled", ERR_CANCELLED);
}

#define with_fixture(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_fixture(runs_get_their_slots_in_the_order_of_submission),
		with_fixture(a_run_that_is_cancelled_before_it_starts_passes_on_its_slot),
		with_fixture(a_failing_provider_gets_more_tries_once_the_job_may_be_running),
		with_fixture(a_run_whose_job_is_unreadable_is_lost),
		with_fixture(a_run_that_has_begun_and_has_no_job_is_lost_and_not_planned_again),
		with_fixture(a_run_whose_events_are_unreadable_is_lost),
		with_fixture(if_that_cannot_be_stored_the_run_is_tried_again),
		with_fixture(cleaning_is_given_up_in_the_end_and_the_result_stands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
