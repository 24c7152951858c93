#include "supervisor/fd_kind.h"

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

enum fd_kind fd_kind_of(int fd)
{
	int type = socket_option(fd, SO_TYPE);

	if (type < 0)
		return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ? FD_KIND_SINK : FD_KIND_SOURCE;
	if (socket_option(fd, SO_ACCEPTCONN) > 0)
		return FD_KIND_LISTENER;
	return type == SOCK_STREAM ? FD_KIND_STREAM : FD_KIND_PACKETS;
}

enum fd_kind fd_kind_opposite(enum fd_kind kind)
{
	if (kind == FD_KIND_SOURCE || kind == FD_KIND_SINK)
		return kind == FD_KIND_SOURCE ? FD_KIND_SINK : FD_KIND_SOURCE;
	return kind == FD_KIND_LISTENER ? FD_KIND_CONNECT_TARGET : kind;
}

/* Its name is abstract, and so can be reached only from this network namespace. */
static int recreate_listener(int *theirs)
{
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	size_t len = offsetof(struct sockaddr_un, sun_path) + 1;

	len += (size_t)snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "fd-mux-%d", fd);
	if (fd < 0 || bind(fd, (struct sockaddr *)&name, (socklen_t)len) < 0 ||
	    listen(fd, SOMAXCONN) < 0 || (*theirs = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return -1;
	return steal_fd(&fd);
}

static int recreate_pipe(bool they_write, int *theirs)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*theirs = ends[they_write];
	return ends[!they_write];
}

int fd_kind_recreate(enum fd_kind kind, int *theirs)
{
	int type = kind == FD_KIND_STREAM ? SOCK_STREAM : SOCK_SEQPACKET, ends[2];

	if (kind == FD_KIND_LISTENER)
		return recreate_listener(theirs);
	if (kind == FD_KIND_SOURCE || kind == FD_KIND_SINK)
		return recreate_pipe(kind == FD_KIND_SINK, theirs);
	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*theirs = ends[1];
	return ends[0];
}

int fd_kind_connect(int target)
{
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un name;
	socklen_t len = sizeof(name);

	if (fd < 0 || getsockname(target, (struct sockaddr *)&name, &len) < 0 ||
	    connect(fd, (struct sockaddr *)&name, len) < 0)
		return -1;
	return steal_fd(&fd);
}
