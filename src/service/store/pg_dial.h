/*
 * Connecting to PostgreSQL without being held up by it. Each attempt has a thread, because libpq's
 * own non-blocking way still waits for DNS, and never moves on from a silent host to the next.
 */
#pragma once

#include <libpq-fe.h>

#include "store/driver.h"

struct pg_dial;

/*
 * Sets *connection to what libpq made, whose status may be bad. If the time runs out, the attempt
 * goes on and is left in *dial, where the next call takes it up. *dial starts as NULL.
 */
int pg_dial(struct pg_dial **dial, const char *url, const struct db_wait *wait, PGconn **connection,
	    struct error *err);

/* Does not wait. The attempt, if there is one, cleans up after itself. */
void pg_dial_abandon(struct pg_dial **slot);
