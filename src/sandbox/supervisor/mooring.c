#include "supervisor/mooring.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/io.h"

static int socket_option(int fd, int name)
{
	socklen_t len = sizeof(int);
	int value;

	return getsockopt(fd, SOL_SOCKET, name, &value, &len) < 0 ? -1 : value;
}

enum mooring mooring_of(int fd)
{
	int type = socket_option(fd, SO_TYPE);

	if (type < 0)
		return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ? MOORING_SINK : MOORING_SOURCE;
	if (socket_option(fd, SO_ACCEPTCONN) > 0)
		return MOORING_LISTENER;
	return type == SOCK_STREAM ? MOORING_STREAM : MOORING_PACKETS;
}

enum mooring mooring_opposite(enum mooring kind)
{
	if (kind == MOORING_SOURCE || kind == MOORING_SINK)
		return kind == MOORING_SOURCE ? MOORING_SINK : MOORING_SOURCE;
	return kind == MOORING_LISTENER ? MOORING_STAND_IN : kind;
}

/* Its name is abstract, and so can be reached only from this network namespace. */
static int imitate_listener(int *theirs)
{
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	size_t len = offsetof(struct sockaddr_un, sun_path) + 1;

	len += (size_t)snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "ferry-%d", fd);
	if (fd < 0 || bind(fd, (struct sockaddr *)&name, (socklen_t)len) < 0 ||
	    listen(fd, SOMAXCONN) < 0 || (*theirs = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return -1;
	return steal_fd(&fd);
}

static int imitate_pipe(bool they_write, int *theirs)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*theirs = ends[they_write];
	return ends[!they_write];
}

int mooring_imitate(enum mooring kind, int *theirs)
{
	int type = kind == MOORING_STREAM ? SOCK_STREAM : SOCK_SEQPACKET, ends[2];

	if (kind == MOORING_LISTENER)
		return imitate_listener(theirs);
	if (kind == MOORING_SOURCE || kind == MOORING_SINK)
		return imitate_pipe(kind == MOORING_SINK, theirs);
	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*theirs = ends[1];
	return ends[0];
}

int mooring_call(int stand_in)
{
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un name;
	socklen_t len = sizeof(name);

	if (fd < 0 || getsockname(stand_in, (struct sockaddr *)&name, &len) < 0 ||
	    connect(fd, (struct sockaddr *)&name, len) < 0)
		return -1;
	return steal_fd(&fd);
}
