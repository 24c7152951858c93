#include "base/unix.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/io.h"

/* An address holds only 107 bytes, so a longer path goes through a descriptor for its folder. */
static bool make_address(const char *path, struct sockaddr_un *address, int *dir)
{
	const char *slash = strrchr(path, '/');
	auto_free char *parent = slash ? xstrndup(path, (size_t)(slash - path) + 1) : NULL;
	int size = sizeof(address->sun_path);

	address->sun_family = AF_UNIX;
	if (snprintf(address->sun_path, (size_t)size, "%s", path) < size)
		return true;
	errno = ENAMETOOLONG;
	return parent && (*dir = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC)) >= 0 &&
	       snprintf(address->sun_path, (size_t)size, "/proc/self/fd/%d%s", *dir, slash) < size;
}

int unix_listen(const char *path, int *fd, struct error *err)
{
	auto_close int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), dir = -1;
	struct sockaddr_un address = { 0 };

	unlink(path);
	if (made < 0 || !make_address(path, &address, &dir) ||
	    bind(made, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(made, SOMAXCONN) < 0)
		return error_sys(err, "cannot listen on '%s'", path);
	*fd = steal_fd(&made);
	return 0;
}

static int connect_with(int flags, const char *path, int *fd, struct error *err)
{
	auto_close int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), dir = -1;
	struct sockaddr_un address = { 0 };

	if (made < 0 || !make_address(path, &address, &dir) ||
	    connect(made, (struct sockaddr *)&address, sizeof(address)) < 0)
		return error_sys(err, "cannot connect to '%s'", path);
	*fd = steal_fd(&made);
	return 0;
}

int unix_connect(const char *path, int *fd, struct error *err)
{
	return connect_with(0, path, fd, err);
}

int unix_try_connect(const char *path, int *fd, struct error *err)
{
	return connect_with(SOCK_NONBLOCK, path, fd, err);
}

void unix_remove_if_stale(const char *path)
{
	auto_close int probe = -1;
	struct error ignored;
	struct stat status;

	if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode) &&
	    unix_try_connect(path, &probe, &ignored) < 0 && errno == ECONNREFUSED)
		unlink(path);
}
