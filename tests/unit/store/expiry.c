#include "stores.h"

#include "base/clock.h"
#include "store/expiry.h"
#include "store/stats.h"

#define RETENTION HOUR

/* So many rows, numbered from 1 as `n`. */
#define MANY(count)                                                                                \
	"WITH RECURSIVE many(n) AS (SELECT 1 UNION SELECT n + 1 FROM many WHERE n < " #count ") "

#define INSERT_RUN                                                                                 \
	"INSERT INTO runs (id, owner, state, provider, created_ms, finished_ms, minutes, idempotency_key) "
#define INSERT_CHECK "INSERT INTO checks (id, name, repo_id, repo, pull, head, run_id, created_ms) "
#define INSERT_WORK "INSERT INTO work (subject, kind, account, due_ms) "

/* Everything in `sql` happened at the start of 1970. */
static struct db *store_of(const char *sql)
{
	struct db *db = new_store();
	struct error err;

	assert_ok(db_script(db, sql, &err));
	return db;
}

/* Returns how many batches it took. */
static int expire_at(struct db *db, int64_t now)
{
	struct error err;
	int more, batches = 0;

	while ((more = store_expire(db, now, RETENTION, &err)) > 0)
		batches++;
	assert_ok(more);
	return batches;
}

static void assert_rows(struct db *db, const char *sql, const char *expected)
{
	auto_list struct list rows = { 0 };
	auto_free char *joined = NULL;
	struct error err;

	assert_ok(db_list(db, sql, NULL, &rows, &err));
	joined = list_join(&rows, " ");
	assert_string_equal(joined, expected);
}

TEST(a_run_stays_while_something_depends_on_it)
{
	static const char runs[] = "SELECT id FROM runs ORDER BY id";
	auto_store struct db *db = store_of(
		INSERT_RUN
		"VALUES ('plain', '', 'done', '', 1, 1, 0, NULL),"
		" ('billed', '', 'done', '', 1, 1, 3, NULL), ('keyed', '', 'done', '', 1, 1, 0, 'k'),"
		" ('going', '', 'running', '', 1, 0, 0, NULL), ('calling', '', 'done', '', 1, 1, 0, NULL),"
		" ('reused', '', 'done', '', 1, 1, 0, NULL);" INSERT_CHECK
		"VALUES ('twin', '', 1, '', 1, '', 'reused', 1), ('notice', '', 1, '', 1, '', NULL, 1);" INSERT_WORK
		"VALUES ('calling', 'callback', '', 1), ('twin', 'check', '', 1), ('notice', 'check', '', 1)");

	assert_int_equal(expire_at(db, RETENTION), 0);
	expire_at(db, DAY);
	assert_rows(db, runs, "billed calling going keyed reused");
	expire_at(db, DAY + 2);
	assert_rows(db, runs, "calling going reused");
	assert_rows(db, "SELECT COUNT(*) FROM checks", "2");
}

TEST(each_table_has_its_time_and_goes_in_batches)
{
	static const char counts[] =
		"SELECT COUNT(*) FROM checks UNION ALL SELECT COUNT(*) FROM agents"
		" UNION ALL SELECT COUNT(*) FROM deliveries UNION ALL SELECT COUNT(*) FROM approvals"
		" UNION ALL SELECT COUNT(*) FROM heads UNION ALL SELECT COUNT(*) FROM replies";
	auto_store struct db *db = store_of(
		MANY(600) INSERT_CHECK
		"SELECT n, '', 1, '', 1, '', NULL, 1 FROM many;" MANY(600) "INSERT INTO agents SELECT n, '', '', '', 0, 1 FROM many;" MANY(600) "INSERT INTO deliveries SELECT n, n, 1 FROM many;" MANY(600) "INSERT INTO approvals (run_id, requester, requested_ms, expires_ms, decision) SELECT n, '', 1, 1, 'denied' FROM many;" MANY(
			600) "INSERT INTO heads SELECT 1, 1, n, 1, 1, 1 FROM many;" MANY(600) "INSERT INTO replies (repo_id, comment, pull, thread, updated_ms) SELECT 1, n, 1, 1, 1 FROM many");

	assert_int_equal(expire_at(db, 7 * DAY), 4);
	assert_rows(db, counts, "0 0 600 600 600 600");
	assert_int_equal(expire_at(db, 365 * DAY), 2);
	assert_rows(db, counts, "0 0 0 600 600 600");
	assert_int_equal(expire_at(db, 366 * DAY), 6);
	assert_rows(db, counts, "0 0 0 0 0 0");
}

TEST(poll_cursors_go_once_their_repository_is_not_polled)
{
	static const char repos[] = "SELECT repo_id FROM sightings ORDER BY repo_id";
	auto_store struct db *db = store_of(
		"INSERT INTO sightings (repo_id, name, seen) VALUES (1, '#1', ''), (2, '#1', '');" INSERT_WORK
		"VALUES ('1', 'poll_repo', '', 1), ('2', 'other', '', 1)");

	expire_at(db, 100 * DAY);
	expire_at(db, 107 * DAY);
	assert_rows(db, repos, "1 2");
	expire_at(db, 200 * DAY);
	assert_rows(db, repos, "1");
}

TEST(new_runs_take_the_space_of_old_ones)
{
	static const char fill[] = MANY(250) INSERT_RUN
		"SELECT n, '', 'done', '', 1, 1, 0, NULL FROM many;"
		"INSERT INTO events SELECT id, 1, zeroblob(8000) FROM runs;"
		"INSERT INTO run_texts SELECT id, 'result', zeroblob(8000) FROM runs";
	auto_store struct db *db = store_at(NULL); /* PostgreSQL leaves this to its vacuum */
	struct store_stats full, emptied, refilled;
	struct error err;

	assert_ok(db_script(db, fill, &err));

	assert_ok(store_stats_load(db, &full, &err));
	assert_true(expire_at(db, DAY) >= 3);
	assert_ok(store_stats_load(db, &emptied, &err));
	assert_true(emptied.free_bytes >= 4000000);
	assert_ok(db_script(db, fill, &err));
	assert_ok(store_stats_load(db, &refilled, &err));
	assert_true(refilled.bytes <= full.bytes + full.bytes / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_run_stays_while_something_depends_on_it),
		cmocka_unit_test(each_table_has_its_time_and_goes_in_batches),
		cmocka_unit_test(poll_cursors_go_once_their_repository_is_not_polled),
		cmocka_unit_test(new_runs_take_the_space_of_old_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
