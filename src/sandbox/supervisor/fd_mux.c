#include "supervisor/fd_mux.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "base/message.h"
#include "supervisor/fd_kind.h"

#define MUX_CHUNK ((size_t)64 << 10)

/*
 * At the BUSY limits we stop accepting connections and reading data until there is room again. Only
 * a peer that breaks the protocol can reach the MAX limits.
 */
#define MUX_BUSY_FDS 512
#define MUX_BUSY_UNSENT (64 * MUX_CHUNK)
#define MUX_MAX_FDS 2048
#define MUX_MAX_UNSENT (2 * MUX_BUSY_UNSENT)

/*
 * Each descriptor has at most one MUX_DATA unacknowledged in each direction, so that a slow one
 * cannot hold up the others.
 */
enum mux_packet_kind {
	MUX_DATA,         /* if `new_id` is set, a descriptor of `fd_kind` comes with it */
	MUX_ACCEPTED,     /* the listener `id` has accepted the connection `new_id` */
	MUX_WRITTEN,      /* the last data has been written */
	MUX_END,          /* no more data will be sent */
	MUX_WRITE_FAILED, /* no more data can be written */
};

struct mux_packet {
	uint32_t kind, fd_kind;
	uint32_t id, new_id;
	uint32_t len; /* of the data that follows */
};

/* A descriptor at this end. It is paired with the one that has the same id at the other end. */
struct mux_fd {
	uint32_t id;
	int fd;
	enum fd_kind kind;
	bool reads, writes; /* it is closed once it does neither */
	bool waiting;       /* for MUX_WRITTEN */
	struct buf unwritten;
	int attached_fd; /* a descriptor to send with `unwritten`, or -1 */
};

struct fd_mux {
	const struct fd_mux_transport *transport;
	struct buf raw, received, unsent;
	struct mux_fd fds[MUX_MAX_FDS]; /* the first is the socket of step messages */
	size_t count;
	uint32_t last_id; /* odd at one end and even at the other */
};

static char mux_buffer[MUX_CHUNK];

/* The multiplexer reports any error by exiting, which closes every descriptor that it carried. */
static void mux_require(bool condition)
{
	if (!condition)
		_exit(1);
}

static void mux_queue(struct fd_mux *mux, struct mux_packet packet)
{
	buf_add(&mux->unsent, &packet, sizeof(packet));
	buf_add(&mux->unsent, mux_buffer, packet.len);
	mux_require(mux->unsent.len < MUX_MAX_UNSENT);
}

static void mux_queue_empty(struct fd_mux *mux, enum mux_packet_kind kind, uint32_t id)
{
	mux_queue(mux, (struct mux_packet){ .kind = kind, .id = id });
}

static uint32_t mux_add_fd(struct fd_mux *mux, uint32_t id, int fd, enum fd_kind kind)
{
	mux_require(fd >= 0 && mux->count < MUX_MAX_FDS);
	if (kind != FD_KIND_CONNECT_TARGET)
		fcntl(fd, F_SETFL, O_NONBLOCK);
	mux->fds[mux->count++] = (struct mux_fd){
		.id = id,
		.fd = fd,
		.kind = kind,
		.reads = kind != FD_KIND_SINK && kind != FD_KIND_CONNECT_TARGET,
		.writes = kind != FD_KIND_SOURCE && kind != FD_KIND_LISTENER,
		.attached_fd = -1,
	};
	return id;
}

static void drop_unwritten(struct mux_fd *entry)
{
	buf_release(&entry->unwritten);
	close_fd(&entry->attached_fd);
}

static void mux_drop_closed_fds(struct fd_mux *mux)
{
	for (size_t i = mux->count - 1; i > 0; i--) {
		struct mux_fd *entry = &mux->fds[i];

		if (entry->reads || entry->writes)
			continue;
		drop_unwritten(entry);
		close(entry->fd);
		*entry = mux->fds[--mux->count];
	}
}

static void mux_accept(struct fd_mux *mux, const struct mux_fd *listener)
{
	int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0)
		mux_queue(mux, (struct mux_packet){ .kind = MUX_ACCEPTED,
						    .id = listener->id,
						    .new_id = mux_add_fd(mux, mux->last_id += 2, fd,
									 FD_KIND_STREAM) });
}

static void mux_read_fd(struct fd_mux *mux, struct mux_fd *entry)
{
	struct mux_packet packet = { .kind = MUX_DATA, .id = entry->id };
	struct error ignored;
	int attached_fd = -1;
	ssize_t len = entry->kind == FD_KIND_SOURCE
			      ? read(entry->fd, mux_buffer, MUX_CHUNK)
			      : message_receive(entry->fd, mux_buffer, MUX_CHUNK, &attached_fd, 1,
						&ignored);

	if (len < 0 && errno == EAGAIN)
		return;
	if (len <= 0) {
		entry->reads = false;
		mux_queue_empty(mux, MUX_END, entry->id);
		return;
	}
	if (attached_fd >= 0) {
		packet.fd_kind = fd_kind_of(attached_fd);
		packet.new_id = mux_add_fd(mux, mux->last_id += 2, attached_fd, packet.fd_kind);
	}
	packet.len = (uint32_t)len;
	entry->waiting = true;
	mux_queue(mux, packet);
}

static void mux_write_fd(struct fd_mux *mux, struct mux_fd *entry)
{
	struct buf *data = &entry->unwritten;
	ssize_t len = (ssize_t)data->len;
	struct error ignored;

	if (entry->attached_fd < 0)
		len = write(entry->fd, data->data, data->len);
	else if (message_send(entry->fd, data->data, data->len, &entry->attached_fd, 1, &ignored) <
		 0)
		len = -1;
	if (len < 0 && errno == EAGAIN)
		return;
	buf_consume(data, len < 0 ? data->len : (size_t)len);
	if (data->len)
		return;
	drop_unwritten(entry);
	entry->writes = len >= 0;
	mux_queue_empty(mux, entry->writes ? MUX_WRITTEN : MUX_WRITE_FAILED, entry->id);
}

static void mux_handle_data(struct fd_mux *mux, struct mux_fd *entry,
			    const struct mux_packet *packet, const char *data)
{
	mux_require(entry->writes && entry->kind != FD_KIND_CONNECT_TARGET &&
		    !entry->unwritten.len && packet->len &&
		    packet->fd_kind < FD_KIND_CONNECT_TARGET);
	buf_add(&entry->unwritten, data, packet->len);
	if (packet->new_id)
		mux_add_fd(mux, packet->new_id,
			   fd_kind_recreate(packet->fd_kind, &entry->attached_fd),
			   fd_kind_opposite(packet->fd_kind));
	mux_write_fd(mux, entry);
}

static void mux_handle_accepted(struct fd_mux *mux, const struct mux_fd *entry, uint32_t id)
{
	int fd;

	mux_require(entry->kind == FD_KIND_CONNECT_TARGET);
	fd = fd_kind_connect(entry->fd);
	if (fd >= 0) {
		mux_add_fd(mux, id, fd, FD_KIND_STREAM);
		return;
	}
	mux_queue_empty(mux, MUX_END, id);
	mux_queue_empty(mux, MUX_WRITE_FAILED, id);
}

static void mux_handle_packet(struct fd_mux *mux, const struct mux_packet *packet, const char *data)
{
	struct mux_fd *entry = mux->fds, *end = entry + mux->count;

	while (entry < end && entry->id != packet->id)
		entry++;
	if (entry == end)
		return;
	if (packet->kind == MUX_DATA) {
		mux_handle_data(mux, entry, packet, data);
	} else if (packet->kind == MUX_ACCEPTED) {
		mux_handle_accepted(mux, entry, packet->new_id);
	} else if (packet->kind == MUX_WRITTEN) {
		entry->waiting = false;
	} else if (packet->kind == MUX_END) {
		entry->writes = false;
		shutdown(entry->fd, SHUT_WR);
	} else {
		entry->reads = false;
	}
}

static void mux_receive(struct fd_mux *mux)
{
	const struct fd_mux_transport *transport = mux->transport;
	struct buf *received = &mux->received, *into = transport->unwrap ? &mux->raw : received;
	ssize_t len = read(transport->in, buf_reserve(into, 2 * MUX_CHUNK), 2 * MUX_CHUNK);
	struct mux_packet packet;

	mux_require(len > 0 || (len < 0 && errno == EAGAIN));
	buf_resize(into, into->len + (len > 0 ? (size_t)len : 0));
	if (transport->unwrap)
		transport->unwrap(into, received);
	while (received->len >= sizeof(packet)) {
		memcpy(&packet, received->data, sizeof(packet));
		mux_require(packet.len <= MUX_CHUNK);
		if (received->len < sizeof(packet) + packet.len)
			return;
		mux_handle_packet(mux, &packet, received->data + sizeof(packet));
		buf_consume(received, sizeof(packet) + packet.len);
	}
}

static void mux_flush(struct fd_mux *mux)
{
	ssize_t len = write(mux->transport->out, mux->unsent.data, mux->unsent.len);

	mux_require(len >= 0 || errno == EAGAIN);
	buf_consume(&mux->unsent, len > 0 ? (size_t)len : 0);
}

/*
 * Whether to put off reading from a descriptor. Besides flow control, the inner end holds back
 * messages while any pipe has undelivered data, because the supervisor stops reading output once it
 * has MESSAGE_EXITED.
 */
static bool mux_must_wait(const struct fd_mux *mux, const struct mux_fd *entry)
{
	if (mux->unsent.len >= MUX_BUSY_UNSENT)
		return true;
	if (entry->kind == FD_KIND_LISTENER)
		return mux->count >= MUX_BUSY_FDS;
	if (entry->kind != FD_KIND_PACKETS || !mux->transport->inner)
		return entry->waiting;
	for (const struct mux_fd *each = mux->fds; each < mux->fds + mux->count; each++)
		if (each->kind == FD_KIND_SOURCE && each->reads &&
		    (each->waiting || poll(&(struct pollfd){ each->fd, POLLIN, 0 }, 1, 0) != 0))
			return true;
	return entry->waiting;
}

static struct pollfd mux_poll_entry(const struct fd_mux *mux, const struct mux_fd *entry)
{
	short events = (short)((entry->reads && !mux_must_wait(mux, entry) ? POLLIN : 0) |
			       (entry->unwritten.len ? POLLOUT : 0));

	return (struct pollfd){ events ? entry->fd : -1, events, 0 };
}

static void mux_serve_fd(struct fd_mux *mux, struct mux_fd *entry, const struct pollfd *seen)
{
	if (entry->unwritten.len && (seen->revents & ~POLLIN))
		mux_write_fd(mux, entry);
	if (!(seen->events & POLLIN) || !(seen->revents & ~POLLOUT) || mux_must_wait(mux, entry))
		return;
	if (entry->kind == FD_KIND_LISTENER)
		mux_accept(mux, entry);
	else
		mux_read_fd(mux, entry);
}

static void mux_poll_once(struct fd_mux *mux)
{
	static struct pollfd watched[MUX_MAX_FDS + 2];
	size_t count = mux->count;

	for (size_t i = 0; i < count; i++)
		watched[i] = mux_poll_entry(mux, &mux->fds[i]);
	watched[count] = (struct pollfd){ mux->transport->in, POLLIN, 0 };
	watched[count + 1] =
		(struct pollfd){ mux->unsent.len ? mux->transport->out : -1, POLLOUT, 0 };
	if (poll(watched, count + 2, -1) < 0)
		return;
	for (size_t i = 0; i < count; i++)
		mux_serve_fd(mux, &mux->fds[i], &watched[i]);
	if (watched[count].revents)
		mux_receive(mux);
	if (mux->unsent.len)
		mux_flush(mux);
	mux_drop_closed_fds(mux);
}

void fd_mux_main(const struct fd_mux_transport *transport, int messages)
{
	static struct fd_mux mux;
	struct rlimit files;

	signal(SIGPIPE, SIG_IGN);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	fcntl(transport->in, F_SETFL, O_NONBLOCK);
	fcntl(transport->out, F_SETFL, O_NONBLOCK);
	mux.transport = transport;
	mux.last_id = transport->inner;
	mux_add_fd(&mux, 0, messages, FD_KIND_PACKETS);
	while (mux.fds[0].reads)
		mux_poll_once(&mux);
	_exit(0);
}
