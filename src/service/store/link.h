/* One connection to PostgreSQL, for one thread at a time. All zeros is one that is closed. */
#pragma once

#include <libpq-fe.h>

#include "store/db.h"

struct link {
	PGconn *connection;
	const char **prepared; /* a statement's name is its position here */
	size_t prepared_count;
};

/* Whether it is open and the server has not hung up. If it has, this closes it. */
bool link_is_open(struct link *link);

int link_open(struct link *link, const char *url, struct error *err);

/*
 * Both fail if the link is closed, and any failure closes it. So a transaction can never carry on
 * past a statement that failed, and no state of the session has to be reasoned about afterwards.
 */
int link_script(struct link *link, const char *sql, struct error *err);
int link_query(struct link *link, const char *sql, const struct value *values, PGresult **result,
	       struct error *err);

/* Fills in `err` from the connection, and closes it. Worth -1. */
int link_fail(struct link *link, struct error *err);

void link_close(struct link *link);
