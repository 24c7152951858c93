#include "stores.h"

#include "base/clock.h"
#include "store/work.h"

static struct db *store_with_work(void)
{
	struct db *db = new_store();
	struct error err;

	assert_ok(work_add(db, "kind", "subject", "a", "payload", 1, &err));
	return db;
}

static bool claim(struct db *db, struct work *work)
{
	auto_free char *last = xstrdup(work->account ? work->account : "");
	struct error err;
	int64_t due;
	int claimed;

	work_release(work);
	assert_ok(claimed = work_claim(db, last, work, &due, &err));
	return claimed;
}

TEST(a_row_has_one_worker_at_a_time)
{
	auto_store struct db *db = store_with_work();
	auto_work struct work first = { 0 }, second = { 0 };
	struct error err;

	assert_true(claim(db, &first));
	assert_string_equal(first.payload, "payload");
	assert_ok(work_wake(db, "subject", &err));
	assert_false(claim(db, &second));
}

TEST(accounts_take_turns)
{
	static const char *const added[] = { "a2", "a3", "c1", "b1", "b2" };
	static const char *const claimed[] = { "subject", "b1", "c1", "a2", "b2", "a3" };
	auto_store struct db *db = store_with_work();
	auto_work struct work work = { 0 };
	struct error err;

	for (size_t i = 0; i < COUNT(added); i++)
		assert_ok(work_add(db, "kind", added[i], (char[]){ added[i][0], 0 }, NULL,
				   2 + (int64_t)i, &err));
	for (size_t i = 0; i < COUNT(claimed); i++) {
		assert_true(claim(db, &work));
		assert_string_equal(work.subject, claimed[i]);
	}
}

TEST(accounts_take_turns_in_a_backlog)
{
	static const char *const turns[] = { "", "a", "c", "", "c", "c" };
	auto_store struct db *db = store_with_work();
	auto_work struct work work = { .account = xstrdup("z") };
	struct error err;

	for (int i = 0; i < 100; i++) {
		auto_free char *subject = xasprintf("%d", i);

		assert_ok(work_add(db, "kind", subject, i < 98 ? "c" : "", NULL, 2 + i, &err));
	}
	assert_ok(work_add(db, "kind", "later", "b", NULL, now_ms() + HOUR, &err));
	for (size_t i = 0; i < COUNT(turns); i++) {
		assert_true(claim(db, &work));
		assert_string_equal(work.account, turns[i]);
	}
	assert_string_equal(work.subject, "2");
}

TEST(a_wake_during_a_step_is_not_lost)
{
	auto_store struct db *db = store_with_work();
	auto_work struct work work = { 0 };
	struct error err;
	int64_t rows;

	assert_true(claim(db, &work));
	assert_ok(work_wake(db, "subject", &err));
	assert_ok(work_defer(db, &work, now_ms() + HOUR, &err));
	assert_true(claim(db, &work));
	assert_ok(work_add(db, "kind", "subject", "a", NULL, 1, &err));
	assert_ok(work_finish(db, &work, &err));
	assert_true(claim(db, &work));
	assert_ok(work_finish(db, &work, &err));
	assert_ok(work_count(db, "subject", &rows, &err));
	assert_int_equal(rows, 0);
}

TEST(giving_a_lease_up_again_loses_no_wake)
{
	auto_store struct db *db = store_with_work();
	auto_work struct work work = { 0 };
	struct error err;

	assert_true(claim(db, &work));
	assert_ok(work_defer(db, &work, now_ms() + HOUR, &err));
	assert_ok(work_wake(db, "subject", &err));
	assert_ok(work_defer(db, &work, now_ms() + HOUR, &err));
	assert_ok(work_finish(db, &work, &err));
	assert_true(claim(db, &work));
}

TEST(a_worker_that_lost_its_lease_can_write_nothing)
{
	auto_store struct db *db = store_with_work();
	auto_work struct work stale = { 0 }, fresh = { 0 };
	struct error err;

	assert_true(claim(db, &stale));
	assert_ok(work_recover(db, &err));
	assert_true(claim(db, &fresh));
	assert_int_equal(work_hold(db, &stale, &err), -1);
	assert_string_equal(err.code, "lease_lost");
	assert_ok(work_finish(db, &stale, &err));
	assert_ok(work_hold(db, &fresh, &err));
}

TEST(a_transaction_that_is_left_rolls_back_and_is_durable_after)
{
	auto_store struct db *db = store_with_work();
	struct transaction transaction = { 0 };
	struct error err;
	int64_t number;

	assert_ok(transaction_begin(&transaction, db, LAZY, &err));
	assert_ok(db_run_lazily(db, "DELETE FROM work", NULL, &err));
	transaction_release(&transaction);
	assert_ok(work_count(db, "subject", &number, &err));
	assert_int_equal(number, 1);
	if (db_node(db))
		return;
	assert_ok(db_number(db, "PRAGMA synchronous", NULL, &number, &err));
	assert_int_equal(number, 2);
}

TEST(arguments_are_bound_by_their_numbers)
{
	auto_store struct db *db = store_with_work();
	struct error err;
	int64_t number;

	assert_ok(db_number(db, "SELECT $2 - $1", VALUES(NUMBER(1), NUMBER(10)), &number, &err));
	assert_int_equal(number, 9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_has_one_worker_at_a_time),
		cmocka_unit_test(accounts_take_turns),
		cmocka_unit_test(accounts_take_turns_in_a_backlog),
		cmocka_unit_test(a_wake_during_a_step_is_not_lost),
		cmocka_unit_test(giving_a_lease_up_again_loses_no_wake),
		cmocka_unit_test(a_worker_that_lost_its_lease_can_write_nothing),
		cmocka_unit_test(a_transaction_that_is_left_rolls_back_and_is_durable_after),
		cmocka_unit_test(arguments_are_bound_by_their_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
