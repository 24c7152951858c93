#include "unit.h"

#include "base/error.h"

TEST(a_code_from_another_process_passes_through_unchanged)
{
	struct error err;

	error_fill(&err, code_from_text("rate_limited"), 5, "the plug-in refused");
	error_prefix(&err, "cannot start");
	assert_string_equal(err.code, "rate_limited");
	assert_string_equal(err.message, "cannot start: the plug-in refused");
	assert_int_equal(err.retry_ms, 5);
}

TEST(a_code_that_arrives_as_text_equals_its_constant)
{
	char received[] = "bad_job";
	struct error err;

	error_fill(&err, code_from_text(received), 0, "the job has an unknown key");
	assert_true(error_is(&err, ERR_BAD_JOB));
	assert_false(error_is(&err, ERR_BAD_DIR));
	assert_true(code_is(received, ERR_BAD_JOB));
	assert_false(code_is(NULL, ERR_BAD_JOB));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_code_from_another_process_passes_through_unchanged),
		cmocka_unit_test(a_code_that_arrives_as_text_equals_its_constant),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
