/* The patterns that the proxy matches by. */
#include "unit.h"

#include "base/mem.h"
#include "wire/hosts.h"

/* clang-format off */
TEST(only_sound_patterns_are_valid)
{
	static const char *const valid[] = {
		"*", "*:443", "a", "A-b_c.Test", "*.a.test:*", "a.test:65535", "10.0.0.1:1", "[::1]:80",
	};
	static const char *const invalid[] = {
		"", ":80", "*.", "**", "*a.test", "a.*.test", "a..test", ".test", "a.test.", "a b",
		"a\n", "a/b", "u@a", "a:", "a:0", "a:080", "a:65536", "a:1:2", "::1", "[::1", "[a]",
		"[::1]x", "1.2.3", "010.0.0.1", "0x7f.1", "2130706433", "*.0.0.1", "http://a.test",
	};
	auto_free char *long_label = xasprintf("a%063d.test", 0);
	auto_free char *long_name = xasprintf("a%0300d", 0);

	for (size_t i = 0; i < COUNT(valid); i++)
		if (!host_pattern_valid(valid[i]))
			fail_msg("'%s' is refused", valid[i]);
	for (size_t i = 0; i < COUNT(invalid); i++)
		if (host_pattern_valid(invalid[i]))
			fail_msg("'%s' is accepted", invalid[i]);
	assert_false(host_pattern_valid(long_label) || host_pattern_valid(long_name));
}

TEST(a_pattern_covers_whole_labels_on_its_own_ports)
{
	static const struct {
		const char *outer, *inner;
		bool covers;
	} cases[] = {
		{ "*", "*", true }, { "*", "a.test:8443", true }, { "*", "*.test:*", true },
		{ "*:443", "a.test:443", true }, { "*:443", "a.test", false }, { "*:443", "*", false },
		{ "a.test", "A.TEST:80", true }, { "a.test", "a.test:443", true },
		{ "a.test", "a.test:22", false }, { "a.test", "a.test:*", false },
		{ "a.test:*", "a.test", true }, { "a.test", "b.a.test", false },
		{ "*.a.test", "c.b.a.test", true }, { "*.a.test", "*.b.a.test", true },
		{ "*.a.test", "*.a.test", true }, { "*.a.test", "a.test", false },
		{ "*.a.test", "ba.test", false }, { "*.a.test", "b.a.test.c", false },
		{ "*.a.test", "*.test", false }, { "b.a.test", "*.a.test", false },
		{ "[::1]", "[0:0::1]:80", true }, { "*", "a b", false },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		if (host_pattern_covers(cases[i].outer, cases[i].inner) != cases[i].covers)
			fail_msg("wrong about '%s' and '%s'", cases[i].outer, cases[i].inner);
}
/* clang-format on */

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_sound_patterns_are_valid),
		cmocka_unit_test(a_pattern_covers_whole_labels_on_its_own_ports),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
