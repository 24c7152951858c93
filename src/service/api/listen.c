#include "api/listen.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>

#include "base/io.h"
#include "base/text.h"

static int resolve(const char *address, struct addrinfo **found, struct error *err)
{
	struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV,
				  .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	size_t bracket = address[0] == '[' && colon && colon - address >= 2;
	auto_free char *host =
		colon ? xstrndup(address + bracket, (size_t)(colon - address) - 2 * bracket)
		      : xstrdup("127.0.0.1");
	int64_t number;
	int status;

	if (!parse_number(port, 65535, &number))
		return error_set(err, ERR_INVALID_CONFIG, "'listen' must be HOST:PORT, not '%s'",
				 address);
	/* "localhost" may have two addresses. Every client can reach the IPv4 one. */
	if (streq(host, "localhost"))
		hints.ai_family = AF_INET;
	if ((status = getaddrinfo(host[0] ? host : NULL, port, &hints, found)) != 0)
		return error_set(err, ERR_INVALID_CONFIG, "cannot listen on %s: %s", address,
				 gai_strerror(status));
	return 0;
}

static int url_of_socket(int fd, char **url, struct error *err)
{
	struct sockaddr_storage address = { 0 };
	socklen_t len = sizeof(address);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (getsockname(fd, (struct sockaddr *)&address, &len) < 0 ||
	    getnameinfo((struct sockaddr *)&address, len, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return error_sys(err, "cannot name the listening socket");
	*url = xasprintf(address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
			 port);
	return 0;
}

int listen_on(const char *address, int *fd, char **url, struct error *err)
{
	struct addrinfo *found;
	int yes = 1, failure = 0;

	if (resolve(address, &found, err) < 0)
		return -1;
	*fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (*fd < 0 || setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) < 0 ||
	    bind(*fd, found->ai_addr, found->ai_addrlen) < 0 || listen(*fd, SOMAXCONN) < 0)
		failure = errno;
	freeaddrinfo(found);
	if (failure)
		return error_set(err, ERR_INVALID_CONFIG,
				 "cannot listen on %s: %s; %sset 'listen' to another address",
				 address, strerror(failure),
				 failure == EADDRINUSE ? "stop what is using it, or " : "");
	return url_of_socket(*fd, url, err);
}
