#include "store/bus.h"

#include "store/pg_conn.h"

/* The server takes under 8,000 bytes at once, which leaves room for one more message. */
#define BATCH 7000

struct bus {
	struct db *db;
	const char *url;
	struct pg_conn conn;
};

struct bus *bus_new(struct db *db, const char *url)
{
	struct bus *bus = xcalloc(1, sizeof(*bus));

	bus->db = db;
	bus->url = url;
	return bus;
}

int bus_connect(struct bus *bus, struct error *err)
{
	struct db_wait wait = db_wait_begin(bus->db);

	if (pg_conn_is_open(&bus->conn))
		return 0;
	if (pg_conn_open(&bus->conn, bus->url, &wait, err) < 0 ||
	    pg_conn_script(&bus->conn,
			   "LISTEN ranproof; SELECT pg_advisory_lock_shared(" BUS_LOCK ")", &wait,
			   err) < 0)
		return -1;
	return 1;
}

int bus_send(struct bus *bus, const struct list *messages, struct error *err)
{
	for (size_t i = 0; i < messages->len;) {
		struct db_wait wait = db_wait_begin(bus->db);
		auto_buf struct buf batch = { 0 };

		while (i < messages->len && batch.len < BATCH)
			buf_printf(&batch, "%s ", messages->items[i++]);
		if (pg_conn_query(&bus->conn, "SELECT pg_notify('ranproof', $1)",
				  VALUES(TEXT(batch.data)), NULL, &wait, err) < 0)
			return -1;
	}
	return 0;
}

int bus_receive(struct bus *bus, struct list *messages, struct error *err)
{
	PGconn *connection = bus->conn.connection;
	PGnotify *notice;

	if (!PQconsumeInput(connection))
		return pg_conn_fail(&bus->conn, err);
	while ((notice = PQnotifies(connection))) {
		if (notice->be_pid != PQbackendPID(connection))
			list_split(messages, notice->extra, " ");
		PQfreemem(notice);
	}
	return 0;
}

int bus_fd(const struct bus *bus)
{
	return PQsocket(bus->conn.connection);
}

void bus_free(struct bus *bus)
{
	pg_conn_close(&bus->conn);
	free(bus);
}
