#include "unit.h"

#include "base/mem.h"
#include "supervisor/proxy_request.h"

static struct proxy_request request;

static int parse(const char *text)
{
	request = (struct proxy_request){ 0 };
	return proxy_request_parse(text, strlen(text), &request);
}

TEST(a_tunnel_passes_on_only_what_follows_its_head)
{
	assert_int_equal(parse("CONNECT a.test:443 HTTP/1.1\r\nHost: b\r\n\r\nhello"), 1);
	assert_true(request.tunnel);
	assert_string_equal(request.authority, "a.test:443");
	assert_string_equal(request.onward, "hello");
}

TEST(a_plain_request_is_rewritten_for_the_server)
{
	assert_int_equal(
		parse("PUT http://a.test:81?q HTTP/1.0\r\nHOST: b\r\nProxy-Authorization: x\r\n"
		      "Connection: keep-alive\r\nAccept: *\r\n\r\nbody"),
		1);
	assert_false(request.tunnel);
	assert_string_equal(request.onward, "PUT /?q HTTP/1.0\r\nHost: a.test:81\r\n"
					    "Connection: close\r\nAccept: *\r\n\r\nbody");
}

TEST(part_of_a_head_is_waited_for_up_to_a_limit)
{
	static const char whole[] = "GET http://a.test/ HTTP/1.1\r\n\r\n";
	static char endless[PROXY_REQUEST_MAX_HEAD];

	for (size_t len = 0; len < strlen(whole); len++)
		assert_int_equal(proxy_request_parse(whole, len, &request), 0);
	assert_int_equal(proxy_request_parse(endless, sizeof(endless), &request), -1);
}

TEST(anything_else_is_refused)
{
	static const char nul[] = "CONNECT a.test\0.b:1 HTTP/1.1\r\n\r\n";
	static const char *const heads[] = {
		"\r\n\r\n",
		"GET\r\n\r\n",
		"GET http://a.test/\r\n\r\n",
		"GET / HTTP/1.1\r\n\r\n",
		"GET https://a.test/ HTTP/1.1\r\n\r\n",
		"GET http://a.test/ HTTP/2\r\n\r\n",
		"GET  http://a.test/ HTTP/1.1\r\n\r\n",
		"GET http://a.test/ HTTP/1.1\r\nA: b\nHost: c\r\n\r\n",
		"GET http://a.test/ HTTP/1.1\r\nA: b\rHost: c\r\n\r\n",
	};
	auto_free char *long_name = xasprintf("CONNECT %0300d:1 HTTP/1.1\r\n\r\n", 0);

	for (size_t i = 0; i < COUNT(heads); i++)
		assert_int_equal(parse(heads[i]), -1);
	assert_int_equal(parse(long_name), -1);
	assert_int_equal(proxy_request_parse(nul, sizeof(nul) - 1, &request), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tunnel_passes_on_only_what_follows_its_head),
		cmocka_unit_test(a_plain_request_is_rewritten_for_the_server),
		cmocka_unit_test(part_of_a_head_is_waited_for_up_to_a_limit),
		cmocka_unit_test(anything_else_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
