#include "supervisor/ferry.h"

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
#include "supervisor/mooring.h"

#define FERRY_CHUNK ((size_t)64 << 10)

/* From here on, connections and data wait their turn. No honest peer reaches the other limits. */
#define FERRY_BUSY_LINES 512
#define FERRY_BUSY_UNSENT (64 * FERRY_CHUNK)
#define FERRY_MAX_LINES 2048
#define FERRY_MAX_UNSENT (2 * FERRY_BUSY_UNSENT)

/* A line has at most one PARCEL_DATA under way in each direction, so that none holds up another. */
enum parcel_kind {
	PARCEL_DATA,    /* with a descriptor of the kind `mooring`, if there is a `new_line` */
	PARCEL_ARRIVAL, /* the line is a listener, and has accepted `new_line` */
	PARCEL_TAKEN,   /* the last data has been written */
	PARCEL_END,     /* no more data will be sent */
	PARCEL_REFUSAL, /* no more data can be written */
};

struct parcel {
	uint32_t kind, mooring;
	uint32_t line, new_line;
	uint32_t len; /* of the data that follows */
};

/* A descriptor here, joined to one at the other end. */
struct ferry_line {
	uint32_t id;
	int fd;
	enum mooring kind;
	bool reads, writes; /* it is closed once it does neither */
	bool waiting;       /* for PARCEL_TAKEN */
	struct buf unwritten;
	int cargo; /* to be sent with that, or -1 */
};

struct ferry {
	const struct crossing *crossing;
	struct buf raw, received, unsent;
	struct ferry_line lines[FERRY_MAX_LINES]; /* the first is the socket of notes */
	size_t count;
	uint32_t last_id; /* odd at one end and even at the other */
};

static char ferry_buffer[FERRY_CHUNK];

/* Ending is how a ferry reports any trouble: everything that it carried then hangs up. */
static void ferry_require(bool condition)
{
	if (!condition)
		_exit(1);
}

static void post_parcel(struct ferry *ferry, struct parcel parcel)
{
	buf_add(&ferry->unsent, &parcel, sizeof(parcel));
	buf_add(&ferry->unsent, ferry_buffer, parcel.len);
	ferry_require(ferry->unsent.len < FERRY_MAX_UNSENT);
}

static void post_word(struct ferry *ferry, enum parcel_kind kind, uint32_t line)
{
	post_parcel(ferry, (struct parcel){ .kind = kind, .line = line });
}

static uint32_t add_line(struct ferry *ferry, uint32_t id, int fd, enum mooring kind)
{
	ferry_require(fd >= 0 && ferry->count < FERRY_MAX_LINES);
	if (kind != MOORING_STAND_IN)
		fcntl(fd, F_SETFL, O_NONBLOCK);
	ferry->lines[ferry->count++] = (struct ferry_line){
		.id = id,
		.fd = fd,
		.kind = kind,
		.reads = kind != MOORING_SINK && kind != MOORING_STAND_IN,
		.writes = kind != MOORING_SOURCE && kind != MOORING_LISTENER,
		.cargo = -1,
	};
	return id;
}

static void drop_unwritten(struct ferry_line *line)
{
	buf_release(&line->unwritten);
	close_fd(&line->cargo);
}

static void drop_closed_lines(struct ferry *ferry)
{
	for (size_t i = ferry->count - 1; i > 0; i--) {
		struct ferry_line *line = &ferry->lines[i];

		if (line->reads || line->writes)
			continue;
		drop_unwritten(line);
		close(line->fd);
		*line = ferry->lines[--ferry->count];
	}
}

static void accept_line(struct ferry *ferry, const struct ferry_line *listener)
{
	int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0)
		post_parcel(ferry, (struct parcel){ .kind = PARCEL_ARRIVAL,
						    .line = listener->id,
						    .new_line = add_line(ferry, ferry->last_id += 2,
									 fd, MOORING_STREAM) });
}

static void read_line(struct ferry *ferry, struct ferry_line *line)
{
	struct parcel parcel = { .kind = PARCEL_DATA, .line = line->id };
	struct error ignored;
	int cargo = -1;
	ssize_t len =
		line->kind == MOORING_SOURCE
			? read(line->fd, ferry_buffer, FERRY_CHUNK)
			: message_receive(line->fd, ferry_buffer, FERRY_CHUNK, &cargo, 1, &ignored);

	if (len < 0 && errno == EAGAIN)
		return;
	if (len <= 0) {
		line->reads = false;
		post_word(ferry, PARCEL_END, line->id);
		return;
	}
	if (cargo >= 0) {
		parcel.mooring = mooring_of(cargo);
		parcel.new_line = add_line(ferry, ferry->last_id += 2, cargo, parcel.mooring);
	}
	parcel.len = (uint32_t)len;
	line->waiting = true;
	post_parcel(ferry, parcel);
}

static void write_line(struct ferry *ferry, struct ferry_line *line)
{
	struct buf *data = &line->unwritten;
	ssize_t len = (ssize_t)data->len;
	struct error ignored;

	if (line->cargo < 0)
		len = write(line->fd, data->data, data->len);
	else if (message_send(line->fd, data->data, data->len, &line->cargo, 1, &ignored) < 0)
		len = -1;
	if (len < 0 && errno == EAGAIN)
		return;
	buf_consume(data, len < 0 ? data->len : (size_t)len);
	if (data->len)
		return;
	drop_unwritten(line);
	line->writes = len >= 0;
	post_word(ferry, line->writes ? PARCEL_TAKEN : PARCEL_REFUSAL, line->id);
}

static void take_data(struct ferry *ferry, struct ferry_line *line, const struct parcel *parcel,
		      const char *data)
{
	ferry_require(line->writes && line->kind != MOORING_STAND_IN && !line->unwritten.len &&
		      parcel->len && parcel->mooring < MOORING_STAND_IN);
	buf_add(&line->unwritten, data, parcel->len);
	if (parcel->new_line)
		add_line(ferry, parcel->new_line, mooring_imitate(parcel->mooring, &line->cargo),
			 mooring_opposite(parcel->mooring));
	write_line(ferry, line);
}

static void take_arrival(struct ferry *ferry, const struct ferry_line *line, uint32_t id)
{
	int fd;

	ferry_require(line->kind == MOORING_STAND_IN);
	fd = mooring_call(line->fd);
	if (fd >= 0) {
		add_line(ferry, id, fd, MOORING_STREAM);
		return;
	}
	post_word(ferry, PARCEL_END, id);
	post_word(ferry, PARCEL_REFUSAL, id);
}

static void take_parcel(struct ferry *ferry, const struct parcel *parcel, const char *data)
{
	struct ferry_line *line = ferry->lines, *end = line + ferry->count;

	while (line < end && line->id != parcel->line)
		line++;
	if (line == end)
		return;
	if (parcel->kind == PARCEL_DATA) {
		take_data(ferry, line, parcel, data);
	} else if (parcel->kind == PARCEL_ARRIVAL) {
		take_arrival(ferry, line, parcel->new_line);
	} else if (parcel->kind == PARCEL_TAKEN) {
		line->waiting = false;
	} else if (parcel->kind == PARCEL_END) {
		line->writes = false;
		shutdown(line->fd, SHUT_WR);
	} else {
		line->reads = false;
	}
}

static void receive_parcels(struct ferry *ferry)
{
	const struct crossing *crossing = ferry->crossing;
	struct buf *received = &ferry->received, *into = crossing->unwrap ? &ferry->raw : received;
	ssize_t len = read(crossing->in, buf_reserve(into, 2 * FERRY_CHUNK), 2 * FERRY_CHUNK);
	struct parcel parcel;

	ferry_require(len > 0 || (len < 0 && errno == EAGAIN));
	buf_resize(into, into->len + (len > 0 ? (size_t)len : 0));
	if (crossing->unwrap)
		crossing->unwrap(into, received);
	while (received->len >= sizeof(parcel)) {
		memcpy(&parcel, received->data, sizeof(parcel));
		ferry_require(parcel.len <= FERRY_CHUNK);
		if (received->len < sizeof(parcel) + parcel.len)
			return;
		take_parcel(ferry, &parcel, received->data + sizeof(parcel));
		buf_consume(received, sizeof(parcel) + parcel.len);
	}
}

static void send_parcels(struct ferry *ferry)
{
	ssize_t len = write(ferry->crossing->out, ferry->unsent.data, ferry->unsent.len);

	ferry_require(len >= 0 || errno == EAGAIN);
	buf_consume(&ferry->unsent, len > 0 ? (size_t)len : 0);
}

/* The supervisor reads no more output once it has the note that the command has exited. */
static bool must_wait(const struct ferry *ferry, const struct ferry_line *line)
{
	if (ferry->unsent.len >= FERRY_BUSY_UNSENT)
		return true;
	if (line->kind == MOORING_LISTENER)
		return ferry->count >= FERRY_BUSY_LINES;
	if (line->kind != MOORING_PACKETS || !ferry->crossing->inner)
		return line->waiting;
	for (const struct ferry_line *each = ferry->lines; each < ferry->lines + ferry->count;
	     each++)
		if (each->kind == MOORING_SOURCE && each->reads &&
		    (each->waiting || poll(&(struct pollfd){ each->fd, POLLIN, 0 }, 1, 0) != 0))
			return true;
	return line->waiting;
}

static struct pollfd interest_in(const struct ferry *ferry, const struct ferry_line *line)
{
	short events = (short)((line->reads && !must_wait(ferry, line) ? POLLIN : 0) |
			       (line->unwritten.len ? POLLOUT : 0));

	return (struct pollfd){ events ? line->fd : -1, events, 0 };
}

static void serve_line(struct ferry *ferry, struct ferry_line *line, const struct pollfd *seen)
{
	if (line->unwritten.len && (seen->revents & ~POLLIN))
		write_line(ferry, line);
	if (!(seen->events & POLLIN) || !(seen->revents & ~POLLOUT) || must_wait(ferry, line))
		return;
	if (line->kind == MOORING_LISTENER)
		accept_line(ferry, line);
	else
		read_line(ferry, line);
}

static void cross_once(struct ferry *ferry)
{
	static struct pollfd watched[FERRY_MAX_LINES + 2];
	size_t count = ferry->count;

	for (size_t i = 0; i < count; i++)
		watched[i] = interest_in(ferry, &ferry->lines[i]);
	watched[count] = (struct pollfd){ ferry->crossing->in, POLLIN, 0 };
	watched[count + 1] =
		(struct pollfd){ ferry->unsent.len ? ferry->crossing->out : -1, POLLOUT, 0 };
	if (poll(watched, count + 2, -1) < 0)
		return;
	for (size_t i = 0; i < count; i++)
		serve_line(ferry, &ferry->lines[i], &watched[i]);
	if (watched[count].revents)
		receive_parcels(ferry);
	if (ferry->unsent.len)
		send_parcels(ferry);
	drop_closed_lines(ferry);
}

void ferry_main(const struct crossing *crossing, int notes)
{
	static struct ferry ferry;
	struct rlimit files;

	signal(SIGPIPE, SIG_IGN);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	fcntl(crossing->in, F_SETFL, O_NONBLOCK);
	fcntl(crossing->out, F_SETFL, O_NONBLOCK);
	ferry.crossing = crossing;
	ferry.last_id = crossing->inner;
	add_line(&ferry, 0, notes, MOORING_PACKETS);
	while (ferry.lines[0].reads)
		cross_once(&ferry);
	_exit(0);
}
