/* One connection to PostgreSQL, for one thread at a time. All zeros is one that is closed. */
#pragma once

#include <libpq-fe.h>

#include "store/driver.h"

struct pg_conn {
	PGconn *connection;
	const char **prepared; /* a statement's name is its position here */
	size_t prepared_count;
	struct pg_dial *dial; /* an attempt to connect that outlasted its caller's time */
};

/* Whether it is open and the server has not hung up. If it has, this closes it. */
bool pg_conn_is_open(struct pg_conn *conn);

int pg_conn_open(struct pg_conn *conn, const char *url, const struct db_wait *wait,
		 struct error *err);

/*
 * Both fail if the link is closed, and any failure closes it. So a transaction can never carry on
 * past a statement that failed, and no state of the session has to be reasoned about afterwards.
 * Running out of time is such a failure, and the server may yet run what it was sent.
 */
int pg_conn_script(struct pg_conn *conn, const char *sql, const struct db_wait *wait,
		   struct error *err);
int pg_conn_query(struct pg_conn *conn, const char *sql, const struct value *values,
		  PGresult **result, const struct db_wait *wait, struct error *err);

/* Fills in `err` from the connection, and closes it. Worth -1. */
int pg_conn_fail(struct pg_conn *conn, struct error *err);

void pg_conn_close(struct pg_conn *conn);
