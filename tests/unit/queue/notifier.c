#include "unit.h"

#include "queue/notifier.h"

static void record(void *heard, const char *id, bool done)
{
	buf_printf(heard, "%s:%d ", id ? id : "anything", done);
}

TEST(the_observer_hears_of_changes_and_endings_but_not_of_work)
{
	struct notifier notifier = NOTIFIER_INIT;
	auto_buf struct buf heard = { 0 };

	notifier.workers = workers_new(NULL, NULL);
	notifier.observer = record;
	notifier.observer_context = &heard;
	notifier_announce(&notifier, "a", false);
	notifier_announce(&notifier, "b", true);
	notifier_receive(&notifier, NEWS_WORK, "");
	notifier_receive(&notifier, NEWS_ANY, "");
	workers_free(notifier.workers);
	assert_string_equal(heard.data, "a:0 b:1 anything:1 ");
}

TEST(an_ending_between_two_waits_is_not_missed_and_a_stop_ends_every_wait)
{
	struct notifier notifier = NOTIFIER_INIT;
	int64_t far = monotonic_ms() + HOUR;
	uint64_t seen = UINT64_MAX;

	assert_true(notifier_await_ending(&notifier, &seen, far));
	notifier_announce(&notifier, "a", true);
	assert_true(notifier_await_ending(&notifier, &seen, far));
	assert_false(notifier_await_ending(&notifier, &seen, monotonic_ms()));
	notifier_stop(&notifier);
	assert_false(notifier_await_ending(&notifier, &seen, far));
	assert_false(notifier_await_ending(&notifier, &seen, far));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_observer_hears_of_changes_and_endings_but_not_of_work),
		cmocka_unit_test(
			an_ending_between_two_waits_is_not_missed_and_a_stop_ends_every_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
