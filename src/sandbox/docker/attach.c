#include "docker/attach.h"

#include <arpa/inet.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/unix.h"

#define MAX_HEAD 4096

struct frame_head {
	uint8_t stream, unused[3];
	uint32_t len; /* big-endian */
};

/* A byte at a time, so as to take nothing of the stream that follows. */
static bool is_upgraded(int fd)
{
	auto_buf struct buf head = { 0 };
	char byte;

	while (!ends_with(buf_text(&head), "\r\n\r\n"))
		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)MINUTE) <= 0 ||
		    read(fd, &byte, 1) != 1 || !buf_add_capped(&head, &byte, 1, MAX_HEAD))
			return false;
	return after_prefix(buf_text(&head), "HTTP/1.1 101 ") != NULL;
}

/* Not with libcurl, which does not hand over a connection that it has made a request on. */
int attach_open(const char *socket, const char *container, struct error *err)
{
	auto_free char *request =
		xasprintf("POST /containers/%s/attach?stream=1&stdin=1&stdout=1 HTTP/1.1\r\n"
			  "Host: docker\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n"
			  "Content-Length: 0\r\n\r\n",
			  container);
	auto_close int fd = -1;

	if (unix_connect(socket, &fd, err) < 0 || write_all(fd, request, strlen(request), err) < 0)
		return error_set(err, ERR_DOCKER_UNREACHABLE, "%s", err->message);
	if (!is_upgraded(fd))
		return error_set(err, ERR_DOCKER_REFUSED, "Docker would not attach to a container");
	return steal_fd(&fd);
}

void attach_unwrap(struct buf *raw, struct buf *plain)
{
	struct frame_head head;

	while (raw->len >= sizeof(head)) {
		memcpy(&head, raw->data, sizeof(head));
		if (raw->len - sizeof(head) < ntohl(head.len))
			return;
		buf_add(plain, raw->data + sizeof(head), ntohl(head.len));
		buf_consume(raw, sizeof(head) + ntohl(head.len));
	}
}
