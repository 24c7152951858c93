/* One request and its reply. */
#pragma once

#include "api/server.h"
#include "store/tokens.h"

struct exchange;

/*
 * Calls one of the reply functions below, or asks to be called again (see api/dispatch.h). An error
 * becomes the reply. The table of routes says which thread it is called on.
 */
typedef int handler(struct exchange *exchange, struct error *err);

/* From the strongest to the weakest. See api/credentials.h. */
enum credential {
	BY_TOKEN,
	BY_SESSION,
	BY_LINK
};

struct exchange {
	struct server *server;
	struct MHD_Connection *connection;
	struct conn_usage *usage;
	int64_t arrived; /* monotonic, as are the other times */
	enum {
		PHASE_HEAD,
		PHASE_BODY,
		PHASE_REPLY
	} phase;

	/* What is asked, and by whom. */
	const char *method, *path;
	const struct route *route; /* NULL until one has matched */
	struct list params;        /* the parts of the path that the route leaves open, decoded */
	enum credential credential;
	struct token token;
	char *session;    /* its digest */
	char *linked_run; /* the one that a link opens */

	/* The body is in memory until the handler replies or sleeps, unless there is a spool. */
	struct buf body;
	int spool; /* see api/spool.h; -1 if there is none */
	int64_t spooled, received, max_body, body_deadline;
	const char *limit_name; /* the setting that `max_body` comes from */

	/* For api/dispatch.c. Before it sleeps, a handler may name another to carry on. */
	handler *handler;
	enum {
		NEXT_RESUME,
		NEXT_SLEEP,
		NEXT_OWN_THREAD
	} next;
	struct offload_task task;
	int64_t queued;
	struct waiter waiter;

	/* See exchange_new_state(). */
	void *state;
	void (*release_state)(void *state);

	/* The reply, until the event loop sends it. */
	unsigned status;
	struct MHD_Response *response;
	char *cookie;  /* to set */
	char *created; /* the id of what the request has stored, for an error to mention */
	char *allow;   /* the methods that the path has, if this is not one */
	bool failed, may_have_written;
	struct error error;
};

/* Borrows the strings. */
struct exchange *exchange_new(struct server *server, struct MHD_Connection *connection,
			      const char *method, const char *path);

/* NULL if it is absent. An argument is from the query string, and is not decoded. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_argument(const struct exchange *exchange, const char *name);

/* What follows `scheme`, such as "Bearer", in the Authorization field; or NULL. */
const char *exchange_credential(const struct exchange *exchange, const char *scheme);

/* Reads an argument from 0 to `max`, leaving *number alone if there is none. */
int exchange_number(const struct exchange *exchange, const char *name, int64_t max, int64_t *number,
		    struct error *err);

/*
 * Sets `state` to zeroed memory, for what a handler must remember between calls, and returns it. It
 * lasts until the exchange ends or this is called again. `release` is then called, unless it is
 * NULL.
 */
void *exchange_new_state(struct exchange *exchange, size_t size, void (*release)(void *state));

/*
 * Has dispatch_sleep() wait for changes to `id`, which is a run or whatever else the service
 * announces. Call this before reading it. The waiter keeps a copy of the id.
 */
void exchange_subscribe(struct exchange *exchange, const char *id, bool only_done);

void exchange_drop_body(struct exchange *exchange);

/* Each sets the reply, takes over its last argument, and returns 0. */
int reply_with(struct exchange *exchange, unsigned status, const char *type,
	       struct MHD_Response *response);
int reply_json(struct exchange *exchange, unsigned status, json_t *json);

/* These return 0 too. The text is copied. */
int reply_text(struct exchange *exchange, unsigned status, const char *type, const char *text,
	       size_t len);
int reply_nothing(struct exchange *exchange);

void reply_problem(struct exchange *exchange, const struct error *problem);

void exchange_free(struct exchange *exchange);
