/* The service's end of a tunnel. */
#include "base/clock.h"
#include "base/text.h"
#include "tunnel/tcp.h"
#include "tunnel/tunnel.h"

#define CONNECT_TIMEOUT (5 * SECOND)
#define PORT_TIMEOUT (25 * SECOND) /* longer than the tunnel waits in port_cache.c */

static int request_connection(SSL *tls, const char *run, int64_t deadline, struct error *err)
{
	auto_free char *request = run ? xasprintf(TUNNEL_TO_PORT "%s", run) : NULL;
	char answer[TLS_MAX_LINE];
	const char *message;
	struct error ignored;

	/* Sending fails if the tunnel has refused us and hung up. Reading then gives its reason. */
	tls_send_line(tls, request ? request : TUNNEL_TO_RUNNER, deadline, &ignored);
	if (tls_receive_line(tls, answer, deadline, err) < 0)
		return -1;
	if (streq(answer, TUNNEL_OPEN))
		return 0;
	if (run && (message = after_prefix(answer, "preview_not_ready ")))
		return error_set(err, ERR_PREVIEW_NOT_READY, "%s", message);
	message = after_prefix(answer, "system ");
	return error_set(err, ERR_SYSTEM, "its tunnel says: %.300s", message ? message : answer);
}

int tunnel_open(SSL_CTX *context, const char *name, const char *address, const char *run, SSL **tls,
		struct error *err)
{
	int64_t deadline = monotonic_ms() + CONNECT_TIMEOUT;
	int fd = tcp_connect(address, deadline, err);

	if (fd < 0)
		return -1;
	*tls = tls_new(context, fd, name);
	if (tls_handshake(*tls, deadline, err) < 0)
		return -1;
	return request_connection(*tls, run, run ? deadline + PORT_TIMEOUT : deadline, err);
}
