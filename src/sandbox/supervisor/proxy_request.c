#include "supervisor/proxy_request.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"

/* These headers concern only the connection to the proxy, or could name an unchecked site. */
static const char *const replaced_headers[] = { "connection:", "keep-alive:", "proxy-", "host:" };

static bool has_stray_controls(const char *head, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (head[i] == '\r' && i + 1 < len && head[i + 1] == '\n')
			i++;
		else if (((unsigned char)head[i] < ' ' && head[i] != '\t') || head[i] == 0x7f)
			return true;
	}
	return false;
}

/* Cuts the next line from *rest, in which every line ends with CRLF. */
static char *next_line(char **rest)
{
	char *line = strsep(rest, "\r");

	++*rest;
	return line;
}

/* Adds "Connection: close", since a second request on the connection might be for another host. */
static bool forward_headers(char *rest, const char *authority, struct buf *out)
{
	buf_printf(out, "Host: %s\r\nConnection: close\r\n", authority);
	for (const char *line = next_line(&rest); line[0]; line = next_line(&rest)) {
		bool replaced = false;

		/* Some servers take "Host :", or a folded line, for a field that we replace. */
		if (line[strcspn(line, ": \t")] != ':')
			return false;
		for (size_t i = 0; i < COUNT(replaced_headers); i++)
			replaced |= !strncasecmp(line, replaced_headers[i],
						 strlen(replaced_headers[i]));
		if (!replaced)
			buf_printf(out, "%s\r\n", line);
	}
	buf_puts(out, "\r\n");
	return true;
}

static bool parse_head(char *head, struct proxy_request *request, struct buf *onward)
{
	char *version = next_line(&head);
	const char *method = strsep(&version, " "), *target = strsep(&version, " "), *path;
	size_t len;

	if (!made_of(method, ALPHANUMERIC "-") ||
	    (!streq(version, "HTTP/1.1") && !streq(version, "HTTP/1.0")))
		return false;
	request->tunnel = streq(method, "CONNECT");
	if (!request->tunnel && !(target = after_prefix(target, "http://")))
		return false;
	len = request->tunnel ? strlen(target) : strcspn(target, "/?");
	if (len >= sizeof(request->authority))
		return false;
	memcpy(request->authority, target, len);
	request->authority[len] = '\0';
	if (request->tunnel)
		return true;
	path = target + len;
	buf_printf(onward, "%s %s%s %s\r\n", method, path[0] == '/' ? "" : "/", path, version);
	return forward_headers(head, request->authority, onward);
}

int proxy_request_parse(const char *data, size_t len, struct proxy_request *request)
{
	const char *blank = memmem(data, len, "\r\n\r\n", 4);
	size_t head_len = blank ? (size_t)(blank - data) + 4 : 0;
	auto_free char *head = xstrndup(data, head_len);
	auto_buf struct buf onward = { 0 };

	if (!blank)
		return len < PROXY_REQUEST_MAX_HEAD ? 0 : -1;
	if (has_stray_controls(data, head_len) || !parse_head(head, request, &onward))
		return -1;
	buf_add(&onward, data + head_len, len - head_len);
	if (onward.len > sizeof(request->onward))
		return -1;
	request->len = onward.len;
	memcpy(request->onward, buf_text(&onward), onward.len);
	return 1;
}
