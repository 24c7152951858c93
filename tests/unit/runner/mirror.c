#include "unit.h"

#include "runner/mirror.h"

TEST(a_url_gives_one_host_and_port)
{
	static const char *const cases[][3] = {
		{ "https://git.test/a/b.git", "https://git.test/", "git.test:443" },
		{ "http://git.test", "http://git.test/", "git.test:80" },
		{ "https://[::1]:8443/a@b", "https://[::1]:8443/", "[::1]:8443" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		auto_free char *origin = NULL, *host = NULL;

		assert_true(mirror_parse_url(cases[i][0], &origin, &host));
		assert_string_equal(origin, cases[i][1]);
		assert_string_equal(host, cases[i][2]);
	}
}

TEST(other_urls_are_refused)
{
	static const char *const urls[] = {
		"",           "ssh://git.test/a", "ext::sh",
		"https:///a", "https://*/a",      "https://u:p@git.test/a"
	};
	char *origin, *host;

	for (size_t i = 0; i < COUNT(urls); i++)
		assert_false(mirror_parse_url(urls[i], &origin, &host));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_url_gives_one_host_and_port),
		cmocka_unit_test(other_urls_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
