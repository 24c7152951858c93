#include "supervisor/proxy_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "supervisor/process.h"
#include "supervisor/proxy_request.h"
#include "supervisor/seccomp.h"
#include "supervisor/step_message.h"

#define RELAY_BUFFER 65536
#define HTTP_PORT 80

/* One direction of a connection. */
struct flow {
	int from, to;
	bool ended;
	size_t start, end;
	char data[RELAY_BUFFER];
};

/*
 * The process that parses the request. Seccomp lets it only read and write these two descriptors.
 */
static _Noreturn void parser_main(int client, int result)
{
	static char head[PROXY_REQUEST_MAX_HEAD];
	static struct proxy_request request;
	const int kept[] = { client, result };
	struct error ignored;
	size_t len = 0;
	int parsed = 0;

	process_keep_fds(kept, COUNT(kept));
	if (seccomp_confine_parser(&ignored) < 0)
		_exit(1);
	while (parsed == 0) {
		ssize_t got = read(client, head + len, sizeof(head) - len);

		len += got > 0 ? (size_t)got : 0;
		parsed = got > 0 ? proxy_request_parse(head, len, &request) : -1;
	}
	_exit(parsed < 0 || write_all(result, &request, sizeof(request), &ignored) < 0);
}

/* The parser is trusted no more than the client, so whatever it returns is checked again. */
static bool receive_request(int client, struct proxy_request *request, struct host *host)
{
	auto_buf struct buf result = { 0 };
	struct error ignored;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	pid = fork();
	if (pid == 0)
		parser_main(client, ends[1]);
	close(ends[1]);
	read_all(ends[0], &result, sizeof(*request), &ignored);
	close(ends[0]);
	if (pid < 0 || waitpid(pid, NULL, 0) < 0 || result.len != sizeof(*request))
		return false;
	memcpy(request, result.data, sizeof(*request));
	request->authority[sizeof(request->authority) - 1] = '\0';
	if (request->len > sizeof(request->onward) || !host_parse(request->authority, host))
		return false;
	if (!host->port && !request->tunnel)
		host->port = HTTP_PORT;
	return host->port;
}

static void refuse_client(int client, const char *status, const char *subject, const char *why)
{
	auto_free char *body = xasprintf("ranproof: cannot reach %s: %s\n", subject, why);
	auto_free char *reply = xasprintf("HTTP/1.1 %s\r\nContent-Type: text/plain\r\n"
					  "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
					  status, strlen(body), body);
	char unread[4096];
	struct error ignored;

	write_all(client, reply, strlen(reply), &ignored);
	/* Closing with a body unread would reset the connection, and lose the reply. */
	shutdown(client, SHUT_WR);
	while (read(client, unread, sizeof(unread)) > 0)
		continue;
}

/* Sends what the flow has buffered, or else receives more. */
static void advance_flow(struct flow *flow)
{
	bool sending = flow->start < flow->end;
	ssize_t len = sending ? send(flow->to, flow->data + flow->start, flow->end - flow->start,
				     MSG_DONTWAIT | MSG_NOSIGNAL)
			      : recv(flow->from, flow->data, sizeof(flow->data), MSG_DONTWAIT);

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (len <= 0) {
		flow->ended = true;
		shutdown(flow->to, SHUT_WR);
	} else if (sending) {
		flow->start += (size_t)len;
	} else {
		flow->start = 0;
		flow->end = (size_t)len;
	}
}

static void relay_both_ways(int client, int server, const struct proxy_request *request)
{
	static struct flow flows[2];
	const int on = 1;

	flows[0].from = flows[1].to = client;
	flows[0].to = flows[1].from = server;
	flows[0].end = request->len;
	memcpy(flows[0].data, request->onward, request->len);
	for (size_t i = 0; i < COUNT(flows); i++)
		setsockopt(flows[i].to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	while (!flows[0].ended || !flows[1].ended) {
		struct pollfd watched[COUNT(flows)];

		for (size_t i = 0; i < COUNT(flows); i++) {
			bool sending = flows[i].start < flows[i].end;
			int fd = sending ? flows[i].to : flows[i].from;

			watched[i] = (struct pollfd){ flows[i].ended ? -1 : fd,
						      sending ? POLLOUT : POLLIN, 0 };
		}
		poll(watched, COUNT(watched), -1);
		for (size_t i = 0; i < COUNT(flows); i++)
			if (watched[i].revents)
				advance_flow(&flows[i]);
	}
}

void proxy_relay_serve(int client, const struct egress *egress, int messages)
{
	static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
	static struct proxy_request request;
	auto_free char *name = NULL;
	auto_close int server = -1;
	struct error err;
	struct host host;
	bool denied;

	if (!receive_request(client, &request, &host)) {
		refuse_client(
			client, "400 Bad Request", "anything",
			"the request is neither CONNECT HOST:PORT nor one for an http:// URL");
		return;
	}
	name = xasprintf(strchr(host.name, ':') ? "[%s]:%d" : "%s:%d", host.name, host.port);
	server = dial_host(egress, &host, &err);
	denied = server < 0 && error_is(&err, ERR_DENIED);
	if (server >= 0 || !error_is(&err, ERR_UNRESOLVED))
		step_message_send(messages, denied ? MESSAGE_DENIED : MESSAGE_CONTACTED, 0, name,
				  -1);
	if (server < 0)
		refuse_client(client, denied ? "403 Forbidden" : "502 Bad Gateway", name,
			      err.message);
	else if (!request.tunnel || write_all(client, established, strlen(established), &err) == 0)
		relay_both_ways(client, server, &request);
}
