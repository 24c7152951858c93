#include "supervisor/dial.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/address.h"

#define DIAL_MAX_ADDRESSES 16
#define DIAL_SECONDS 10

struct addresses {
	struct in6_addr items[DIAL_MAX_ADDRESSES];
	size_t count;
};

static bool egress_allows(const struct egress *egress, const struct host *host)
{
	struct host pattern;

	for (size_t i = 0; i < egress->allowed->len; i++)
		if (host_pattern_parse(egress->allowed->items[i], &pattern) &&
		    host_covers(&pattern, host))
			return true;
	return false;
}

static bool may_be_private(const struct egress *egress, const struct host *host)
{
	struct host named;

	for (size_t i = 0; i < egress->private_hosts->len; i++)
		if (host_pattern_parse(egress->private_hosts->items[i], &named) &&
		    streq(named.name, host->name) && (named.port <= 0 || named.port == host->port))
			return true;
	return false;
}

/*
 * A static program cannot load the modules that the machine looks names up with. getent can, and
 * comes with every C library. It prints an address at the start of each line.
 */
static void ask_getent(const char *name, struct buf *answer)
{
	char *const argv[] = { (char *)"getent", (char *)"--", (char *)"ahosts", (char *)name,
			       NULL };
	struct error ignored;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	pid = fork();
	if (pid == 0) {
		if (dup2(ends[1], STDOUT_FILENO) >= 0)
			execve("/usr/bin/getent", argv, (char *[]){ NULL });
		_exit(1);
	}
	close(ends[1]);
	read_all(ends[0], answer, 65536, &ignored);
	close(ends[0]);
	if (pid > 0)
		waitpid(pid, NULL, 0);
}

static void resolve_name(const char *name, struct addresses *found)
{
	auto_buf struct buf answer = { 0 };
	auto_list struct list lines = { 0 };

	found->count = address_parse(name, &found->items[0]);
	if (found->count)
		return;
	ask_getent(name, &answer);
	list_split(&lines, buf_text(&answer), "\n");
	for (size_t i = 0; i < lines.len && found->count < DIAL_MAX_ADDRESSES; i++) {
		char *rest = lines.items[i];
		const char *address = strsep(&rest, " ");

		if (rest && strstr(rest, "STREAM"))
			found->count += address_parse(address, &found->items[found->count]);
	}
}

static int connect_to(const struct in6_addr *address, int port)
{
	struct sockaddr_in6 six = { .sin6_family = AF_INET6,
				    .sin6_port = htons((uint16_t)port),
				    .sin6_addr = *address };
	struct sockaddr_in four = { .sin_family = AF_INET,
				    .sin_port = six.sin6_port,
				    .sin_addr = { address->s6_addr32[3] } };
	struct timeval timeout = { .tv_sec = DIAL_SECONDS };
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(address);
	auto_close int fd = socket(is_ipv4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    connect(fd, is_ipv4 ? (struct sockaddr *)&four : (struct sockaddr *)&six,
		    is_ipv4 ? sizeof(four) : sizeof(six)) < 0)
		return -1;
	return steal_fd(&fd);
}

int dial_host(const struct egress *egress, const struct host *host, struct error *err)
{
	bool private = may_be_private(egress, host), tried = false;
	struct addresses found;

	if (!egress_allows(egress, host))
		return error_set(err, ERR_DENIED, "this step does not allow it");
	resolve_name(host->name, &found);
	if (!found.count)
		return error_set(err, ERR_UNRESOLVED, "its name cannot be resolved");
	for (size_t i = 0; i < found.count; i++) {
		const struct in6_addr *address = &found.items[i];
		int fd;

		if (!private && (!address_is_public(address) || address_is_local(address)))
			continue;
		tried = true;
		fd = connect_to(address, host->port);
		if (fd >= 0)
			return fd;
	}
	if (!tried)
		return error_set(err, ERR_DENIED,
				 "its address is private, and the operator has not named it");
	return error_set(err, ERR_UNREACHABLE, "%s",
			 strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
}
