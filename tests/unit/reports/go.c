#include "reports.h"

TEST(a_parent_counts_only_for_a_failure_of_its_own)
{
	static const char events[] =
		"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"A\"}\n"
		"{\"Action\":\"run\",\"Package\":\"q\",\"Test\":\"A\"}\n"
		"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"A/x\"}\n"
		"{\"Action\":\"output\",\"Package\":\"p\",\"Test\":\"A/x\",\"Output\":\"  a.go:3: no\\n\"}\n"
		"{\"Action\":\"output\",\"Package\":\"q\",\"Test\":\"A\",\"Output\":\"other\\n\"}\n"
		"{\"Action\":\"fail\",\"Package\":\"p\",\"Test\":\"A/x\"}\n"
		"{\"Action\":\"fail\",\"Package\":\"p\",\"Test\":\"A\"}\n"
		"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"B\"}\n"
		"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"B/x\"}\n"
		"{\"Action\":\"skip\",\"Package\":\"p\",\"Test\":\"B/x\"}\n"
		"{\"Action\":\"fail\",\"Package\":\"p\",\"Test\":\"B\"}\n"
		"{\"Action\":\"output\",\"Package\":\"p\",\"Output\":\"FAIL\\n\"}\n"
		"{\"Action\":\"fail\",\"Package\":\"p\"}\n"
		"{\"Action\":\"pass\",\"Package\":\"q\",\"Test\":\"A\"}\n"
		"{\"Action\":\"pass\",\"Package\":\"q\"}\n";

	check(events, "-p::A/x|-p::B{p::B,}|?p::B/x|+q::A|");
	check_failure(events, ":0 a.go:3: no");
}

TEST(a_package_that_fails_is_a_stand_in)
{
	static const char old_build[] = "# q [q.test]\n"
					"q/a.go:1:2: no\n"
					"FAIL\tq [build failed]\n"
					"{\"Action\":\"skip\",\"Package\":\"p\"}\n";

	static const char new_build[] =
		"{\"ImportPath\":\"r\",\"Action\":\"build-output\",\"Output\":\"# r\\n\"}\n"
		"{\"ImportPath\":\"r\",\"Action\":\"build-output\",\"Output\":\"r.go:1: no\\n\"}\n"
		"{\"Action\":\"fail\",\"Package\":\"q\",\"FailedBuild\":\"r\"}\n";

	check(old_build, "-q{q,}|");
	check_failure(old_build, ":0 q/a.go:1:2: no");
	check(new_build, "-q{q,}|");
	check_failure(new_build, ":0 r.go:1: no");
	check("{\"Action\":\"pass\",\"Package\":\"p\",\"Test\":\"A\"}\n"
	      "{\"Action\":\"output\",\"Package\":\"p\",\"Output\":\"PASS\\n\"}\n"
	      "{\"Action\":\"fail\",\"Package\":\"p\"}\n",
	      "+p::A|-p{p,}|");
}

TEST(a_crash_fails_the_tests_that_were_running)
{
	static const char events[] =
		"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"A\"}\n"
		"{\"Action\":\"pause\",\"Package\":\"p\",\"Test\":\"A\"}\n"
		"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"B\"}\n"
		"{\"Action\":\"output\",\"Package\":\"p\",\"Test\":\"B\",\"Output\":\"panic: late\\n\"}\n"
		"{\"Action\":\"fail\",\"Package\":\"p\"}\n";

	check(events, "-p::B|...");
	check_failure(events, ":0 panic: late");
	check("{\"Action\":\"pass\",\"Package\":\"p\",\"Test\":\"A\"}\n"
	      "{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"B\"}\n",
	      "+p::A|...");
	check("{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"A\"}\n"
	      "{\"Action\":\"output\",\"Package\":\"p\",\"Test\":\"A\",\"Output\":\"x--- PASS: A (0s)\\n\"}\n"
	      "{\"Action\":\"pass\",\"Package\":\"p\"}\n",
	      "+p::A|");
}

TEST(verbose_output_is_read)
{
	static const char output[] = "=== RUN   A\n"
				     "=== RUN   A/x\n"
				     "    a.go:3: no\n"
				     "--- FAIL: A (0.00s)\n"
				     "    --- FAIL: A/x (0.00s)\n"
				     "FAIL\n"
				     "FAIL\tp\t0.1s\n"
				     "=== RUN   A\n"
				     "ok\n"
				     "--- PASS: A (0.00s)\n"
				     "PASS\n"
				     "ok  \tq\t0.1s\n";

	check(output, "-p::A/x|+q::A|");
	check_failure(output, ":0 a.go:3: no");
	check("--- FAIL: A (0.00s)\nFAIL\nFAIL\tp\t0.1s\n", "none");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_parent_counts_only_for_a_failure_of_its_own),
		cmocka_unit_test(a_package_that_fails_is_a_stand_in),
		cmocka_unit_test(a_crash_fails_the_tests_that_were_running),
		cmocka_unit_test(verbose_output_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
