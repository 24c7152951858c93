#include "runner/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/unix.h"

static int adopt_listener(int fd, struct error *err)
{
	int listening = 0;
	socklen_t len = sizeof(listening);

	if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &len) < 0 || !listening)
		return error_set(err, ERR_USAGE, "descriptor %d is not a listening socket", fd);
	if (fcntl(fd, F_SETFL, 0) < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
		return error_sys(err, "cannot use descriptor %d", fd);
	return fd;
}

int listener_open(const struct runner_settings *settings, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = settings->socket_path;
	auto_close int fd = -1;

	if (!path)
		return adopt_listener((int)settings->listen_fd, err);
	if (strlen(path) >= sizeof(address.sun_path))
		return error_set(err, ERR_USAGE, "the socket's path '%s' is longer than %zu bytes",
				 path, sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path) + 1);
	unix_remove_if_stale(path);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	/* A client of another uid has to be able to connect in order to be checked. */
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    chmod(path, settings->client_uid == geteuid() ? 0600 : 0666) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return error_sys(err, "cannot listen on '%s'", path);
	return steal_fd(&fd);
}

int listener_accept(int listener, const struct runner_settings *settings, struct error *err)
{
	for (;;) {
		auto_close int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		struct ucred peer = { .uid = (uid_t)-1 };
		socklen_t len = sizeof(peer);
		char uid[16];

		if (fd < 0 && (errno == EINTR || errno == ECONNABORTED))
			continue;
		if (fd < 0)
			return error_sys(err, "cannot accept a connection");
		if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0 &&
		    peer.uid == settings->client_uid)
			return steal_fd(&fd);
		snprintf(uid, sizeof(uid), "%u", peer.uid);
		log_warning("refused a connection from a user who is not the client", "uid", uid);
	}
}
