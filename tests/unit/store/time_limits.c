#include "stores.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/time_limits.h"

#define SHORT_LIMIT 20
#define ENDLESS                                                                                    \
	"WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up) SELECT MAX(n) FROM up"
#define INSERT "INSERT INTO secrets VALUES ('name', 'value')"

static int64_t count_rows(struct db *db)
{
	struct error err;
	int64_t count;

	assert_ok(db_number(db, "SELECT COUNT(*) FROM secrets", NULL, &count, &err));
	return count;
}

/* Always on SQLite: a PostgreSQL that other tests share would go on running the query. */
TEST(a_slow_query_fails_and_its_transaction_is_undone)
{
	auto_store struct db *db = store_at(NULL);
	struct transaction transaction;
	struct error err;

	assert_ok(transaction_begin(&transaction, db, DURABLE, &err));
	assert_ok(db_write(db, INSERT, NULL, &err));
	db_thread_limit(SHORT_LIMIT);
	assert_int_equal(db_has_row(db, ENDLESS, NULL, &err), -1);
	transaction_release(&transaction);
	assert_true(error_is(&err, ERR_STORE_FAILED) && err.retry_ms);
	assert_true(db_thread_has_timed_out());
	assert_false(db_thread_has_committed());

	db_thread_limit(0);
	assert_int_equal(count_rows(db), 0);
}

TEST(only_a_write_counts_as_a_commit)
{
	auto_store struct db *db = new_store();
	struct error err;

	db_thread_limit(0);
	count_rows(db);
	assert_false(db_thread_has_committed());
	assert_ok(db_write(db, INSERT, NULL, &err));
	assert_true(db_thread_has_committed());
}

/* Returns `db` if the write timed out having stored nothing, and otherwise NULL. */
static void *write_in_a_hurry(void *db)
{
	struct error err;

	db_thread_limit(SHORT_LIMIT);
	if (db_write(db, INSERT, NULL, &err) == 0 || db_run_lazily(db, INSERT, NULL, &err) >= 0)
		return NULL;
	return db_thread_has_timed_out() && !db_thread_has_committed() ? db : NULL;
}

TEST(waiting_for_another_threads_transaction_has_the_same_limit)
{
	auto_store struct db *db = new_store();
	struct transaction transaction;
	struct error err;
	pthread_t thread;
	void *outcome;

	assert_ok(transaction_begin(&transaction, db, DURABLE, &err));
	assert_int_equal(pthread_create(&thread, NULL, write_in_a_hurry, db), 0);
	pthread_join(thread, &outcome);
	assert_ptr_equal(outcome, db);
	assert_ok(db_write(db, INSERT, NULL, &err));
	assert_ok(transaction_commit(&transaction, &err));
	assert_int_equal(count_rows(db), 1);
}

TEST(a_thread_that_is_forbidden_aborts)
{
	auto_store struct db *db = new_store();
	struct error err;
	pid_t child;
	int status;

	db_start_serving(db);
	if ((child = fork()) == 0) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		signal(SIGABRT, SIG_DFL);
		close(STDERR_FILENO);
		db_thread_forbid();
		db_has_row(db, "SELECT 1", NULL, &err);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slow_query_fails_and_its_transaction_is_undone),
		cmocka_unit_test(only_a_write_counts_as_a_commit),
		cmocka_unit_test(waiting_for_another_threads_transaction_has_the_same_limit),
		cmocka_unit_test(a_thread_that_is_forbidden_aborts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
