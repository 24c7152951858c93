/*
 * A request to the proxy is judged by its head alone, once that is whole. What goes on names no
 * host but the one that is checked, and that has one spelling.
 */
#include <strings.h>
#include <sys/param.h>

#include "base/list.h"
#include "base/text.h"
#include "fuzz.h"
#include "supervisor/proxy_request.h"

static void check_host(const char *authority)
{
	struct host host, again;
	auto_free char *spelled = NULL;

	if (!host_parse(authority, &host))
		return;
	require(made_of(host.name, LOWERCASE DIGITS "-_.:"));
	spelled = xasprintf(strchr(host.name, ':') ? "[%s]" : "%s", host.name);
	require(host_parse(spelled, &again) && streq(again.name, host.name));
	require(host_pattern_covers("*", authority));
	require(!host_pattern_covers("*.example.com:*", authority) ||
		ends_with(host.name, ".example.com"));
}

/* Reads the head as the most forgiving of servers would. */
static void check_onward(const struct proxy_request *request)
{
	auto_free char *head = xstrndup(request->onward, request->len);
	auto_list struct list lines = { 0 };

	require(ends_with(head, "\r\n\r\n"));
	list_split(&lines, head, "\r\n");
	require(lines.len >= 3 &&
		streq(after_prefix(lines.items[1], "Host: "), request->authority));
	for (size_t i = 2; i < lines.len; i++) {
		const char *name = lines.items[i] + strspn(lines.items[i], " \t");

		require(strncasecmp(name, "host", 4) != 0 ||
			name[4 + strspn(name + 4, " \t")] != ':');
	}
}

void fuzz(const struct buf *input)
{
	static struct proxy_request whole, head;
	size_t len = MIN(input->len, PROXY_REQUEST_MAX_HEAD), head_len;
	const char *blank = memmem(input->data, len, "\r\n\r\n", 4);
	int found = proxy_request_parse(input->data, len, &whole);

	require(blank ? found != 0 : found <= 0);
	if (found <= 0)
		return;
	head_len = (size_t)(blank - input->data) + 4;
	require(proxy_request_parse(input->data, head_len - 1, &head) == 0);
	require(proxy_request_parse(input->data, head_len, &head) == 1);
	require(streq(head.authority, whole.authority) && head.tunnel == whole.tunnel);
	require(whole.len == head.len + len - head_len);
	require(memcmp(whole.onward, head.onward, head.len) == 0);
	require(memcmp(whole.onward + head.len, blank + 4, len - head_len) == 0);
	check_host(head.authority);
	if (head.tunnel)
		require(head.len == 0);
	else
		check_onward(&head);
}
