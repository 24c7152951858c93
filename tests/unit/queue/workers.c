#include "stores.h"

#include <semaphore.h>

#include "queue/workers.h"

/* A handler that fails with `fault` if that has a code, and otherwise asks to wait. */
struct script {
	struct error fault;
	int64_t wait_ms;
	sem_t called;
};

static int follow_script(void *context, const struct work *work, int64_t *wait_ms,
			 struct error *err)
{
	struct script *script = context;

	(void)work;
	*wait_ms = script->wait_ms;
	*err = script->fault;
	sem_post(&script->called);
	return script->fault.code[0] ? -1 : 0;
}

#define DELETED (-1)

/* Has a worker take one step on a row that has failed so often. Returns that count afterwards. */
static int64_t failures_after_step(struct script script, bool essential, int64_t failures)
{
	auto_store struct db *db = new_store();
	struct workers *workers = workers_new(db, NULL);
	struct error err;
	int64_t rows;

	sem_init(&script.called, 0, 0);
	(essential ? workers_handle_essential : workers_handle)(workers, "kind", follow_script,
								&script);
	assert_ok(work_add(db, "kind", "subject", "", NULL, 0, &err));
	assert_ok(db_write(db, "UPDATE work SET failures = $1", VALUES(NUMBER(failures)), &err));
	assert_ok(workers_start(workers, 1, &err));
	sem_wait(&script.called);
	workers_stop(workers);
	workers_free(workers);
	assert_ok(work_count(db, "subject", &rows, &err));
	assert_ok(
		db_number(db, "SELECT failures FROM work WHERE leased = 0", NULL, &failures, &err));
	return rows ? failures : DELETED;
}

static struct script failing(struct code code, int64_t retry_ms)
{
	struct script script = { 0 };

	error_fill(&script.fault, code, retry_ms, "scripted");
	return script;
}

TEST(work_that_is_done_is_deleted)
{
	assert_int_equal(failures_after_step((struct script){ .wait_ms = WORK_DONE }, true, 3),
			 DELETED);
}

TEST(a_step_that_succeeds_clears_the_failures)
{
	assert_int_equal(failures_after_step((struct script){ .wait_ms = HOUR }, false, 3), 0);
}

TEST(ordinary_work_is_given_up_sooner_for_an_error_that_is_not_worth_a_retry)
{
	assert_int_equal(failures_after_step(failing(ERR_BAD_JOB, 0), false, 9), 10);
	assert_int_equal(failures_after_step(failing(ERR_BAD_JOB, 0), false, 10), DELETED);
	assert_int_equal(failures_after_step(failing(ERR_SYSTEM, SECOND), false, 1499), 1500);
	assert_int_equal(failures_after_step(failing(ERR_SYSTEM, SECOND), false, 1500), DELETED);
}

TEST(essential_work_is_never_given_up)
{
	assert_int_equal(failures_after_step(failing(ERR_BAD_JOB, 0), true, 10), 11);
	assert_int_equal(failures_after_step(failing(ERR_SYSTEM, SECOND), true, 1500), 1501);
}

TEST(an_error_that_means_not_now_neither_counts_nor_ends_the_work)
{
	assert_int_equal(failures_after_step(failing(ERR_STORE_FAILED, HOUR), false, 1500), 1500);
	assert_int_equal(failures_after_step(failing(ERR_WORKERS_BUSY, 0), false, 10), 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(work_that_is_done_is_deleted),
		cmocka_unit_test(a_step_that_succeeds_clears_the_failures),
		cmocka_unit_test(
			ordinary_work_is_given_up_sooner_for_an_error_that_is_not_worth_a_retry),
		cmocka_unit_test(essential_work_is_never_given_up),
		cmocka_unit_test(an_error_that_means_not_now_neither_counts_nor_ends_the_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
