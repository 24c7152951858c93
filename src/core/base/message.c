#include "base/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union message_rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof(int))];
};

int message_send(int socket, const void *data, size_t len, const int *fds, size_t count,
		 struct error *err)
{
	union message_rights rights = { .space = "" };
	struct iovec piece = { (void *)data, len };
	struct msghdr message = { .msg_iov = &piece, .msg_iovlen = 1 };

	if (count > MESSAGE_MAX_FDS)
		abort();
	if (count) {
		rights.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(rights.space + CMSG_LEN(0), fds, count * sizeof(int));
		message.msg_control = &rights;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	while (sendmsg(socket, &message, MSG_NOSIGNAL) < 0)
		if (errno != EINTR)
			return error_sys(err, "cannot send a message");
	return 0;
}

ssize_t message_receive(int socket, void *data, size_t size, int *fds, size_t count,
			struct error *err)
{
	union message_rights rights = { .space = "" };
	struct iovec piece = { data, size };
	struct msghdr message = { .msg_iov = &piece,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = sizeof(rights) };
	size_t came = 0;
	ssize_t len;

	for (size_t i = 0; i < count; i++)
		fds[i] = -1;
	/*
	 * If the peer hung up without reading everything, the first call reports that as an error,
	 * and the messages that it sent still follow.
	 */
	while ((len = recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) < 0)
		if (errno != EINTR && errno != ECONNRESET)
			return error_sys(err, "cannot receive a message");
	if (message.msg_controllen && rights.header.cmsg_type == SCM_RIGHTS)
		came = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
	for (size_t i = 0; i < came; i++) {
		int fd;

		memcpy(&fd, rights.space + CMSG_LEN(0) + i * sizeof(int), sizeof(int));
		if (i < count)
			fds[i] = fd;
		else
			close(fd);
	}
	return len;
}
