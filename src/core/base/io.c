#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

int steal_fd(int *fd)
{
	int stolen = *fd;

	*fd = -1;
	return stolen;
}

int make_pipe(int *reader, int *writer, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot make a pipe");
	*reader = ends[0];
	*writer = ends[1];
	return 0;
}

int make_socket_pair(int type, int *ours, int *theirs, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return error_sys(err, "cannot make a pair of sockets");
	*ours = ends[0];
	*theirs = ends[1];
	return 0;
}

int make_memory_file(const void *data, size_t len, struct error *err)
{
	auto_close int fd = memfd_create("ranproof", MFD_CLOEXEC);

	if (fd < 0 || write_all(fd, data, len, err) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return error_sys(err, "cannot make a file in memory");
	return steal_fd(&fd);
}

void allow_many_descriptors(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

int write_all(int fd, const void *data, size_t len, struct error *err)
{
	const char *next = data;

	while (len > 0) {
		ssize_t written = write(fd, next, len);

		if (written >= 0) {
			next += written;
			len -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return error_sys(err, "cannot write");
		}
	}
	return 0;
}

int read_all(int fd, struct buf *out, size_t max, struct error *err)
{
	char chunk[16384];

	for (;;) {
		ssize_t got = read(fd, chunk, sizeof(chunk));

		if (got == 0)
			return 0;
		if (got < 0 && errno != EINTR)
			return error_sys(err, "cannot read");
		if (got > 0 && !buf_add_capped(out, chunk, (size_t)got, max))
			return error_set(err, ERR_TOO_LARGE, "larger than the limit of %zu bytes",
					 max);
	}
}

int read_file(const char *path, struct buf *out, size_t max, struct error *err)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return error_set(err, ERR_NO_SUCH_FILE, "'%s' does not exist", path);
	if (fd < 0)
		return error_sys(err, "cannot open '%s'", path);
	if (read_all(fd, out, max, err) < 0)
		return error_wrap(err, "'%s'", path);
	return 0;
}

int write_file(const char *path, const void *data, size_t len, mode_t mode, struct error *err)
{
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

	if (fd < 0)
		return error_sys(err, "cannot open '%s'", path);
	if (write_all(fd, data, len, err) < 0)
		return error_wrap(err, "'%s'", path);
	return 0;
}

bool exists_in(const char *dir, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", dir, name);

	return access(path, F_OK) == 0;
}

int make_directories(const char *path, mode_t mode, struct error *err)
{
	auto_free char *parent = NULL;
	const char *slash = strrchr(path, '/');

	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	if (errno == ENOENT && slash && slash != path) {
		parent = xstrndup(path, (size_t)(slash - path));
		if (make_directories(parent, mode, err) < 0)
			return -1;
		if (mkdir(path, mode) == 0 || errno == EEXIST)
			return 0;
	}
	return error_sys(err, "cannot create the directory '%s'", path);
}

int find_sibling(const char *name, char **path, struct error *err)
{
	char self[4096];
	ssize_t len = readlink("/proc/self/exe", self, sizeof(self));
	const char *slash = len > 0 ? memrchr(self, '/', (size_t)len) : NULL;
	auto_free char *found = NULL;

	if (!slash)
		return error_sys(err, "cannot find this program through /proc/self/exe");
	found = xasprintf("%.*s/%s", (int)(slash - self), self, name);
	if (access(found, X_OK) < 0)
		return error_sys(err, "cannot run '%s', which belongs beside this program", found);
	*path = steal(found);
	return 0;
}
