/* One request and its reply. */
#pragma once

#include "api/server.h"
#include "store/tokens.h"

struct exchange;

/*
 * Replies, or goes to sleep on the exchange's waiter and is called again on waking. An error
 * becomes the reply. Runs on the event loop, so it must not wait for the network.
 */
typedef int handler(struct exchange *exchange, struct error *err);

/* From the strongest to the weakest. See server/credentials.h. */
enum credential {
	BY_TOKEN,
	BY_SESSION,
	BY_LINK
};

struct exchange {
	struct server *server;
	struct MHD_Connection *connection;
	handler *handler;           /* one that goes to sleep may name another to carry on */
	struct list params;         /* the parts of the path that the route leaves open, decoded */
	const char *method, *route; /* as in the route table; NULL if it has reached none */
	int64_t arrived;
	enum credential credential;
	struct token token;
	char *session;    /* its digest */
	char *linked_run; /* the one that a link opens */
	char *cookie;     /* for the reply to set */
	char *allow;      /* the methods that the path has, if this is not one */

	struct buf body; /* there until the handler first returns, or its offload ends */
	int spool;       /* see server/spool.h; -1 if there is none */
	int64_t spooled;
	json_t *json; /* the body, if a handler has parsed it for an offload */
	int64_t received, max_body;
	const char *limit_name;
	bool refused;
	struct error refusal;

	/* For a handler that waits. */
	struct waiter waiter;
	char *subject;
	int64_t deadline;
	unsigned status;
	struct pending_delivery pending;
	struct offload *offload;
	const char *reply_type; /* of what an offload leaves in the spool */
};

/* NULL if it is absent. An argument is from the query string, and is not decoded. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_argument(const struct exchange *exchange, const char *name);

/* What follows `scheme`, such as "Bearer", in the Authorization field; or NULL. */
const char *exchange_credential(const struct exchange *exchange, const char *scheme);

/* Reads an argument from 0 to `max`, leaving *number alone if there is none. */
int exchange_number(const struct exchange *exchange, const char *name, int64_t max, int64_t *number,
		    struct error *err);

/* Starts watching `id`: a run, or whatever else the service announces. */
void exchange_subscribe(struct exchange *exchange, const char *id, bool only_done);

/* Each takes over its last argument, and is worth 0. */
int reply_with(struct exchange *exchange, unsigned status, const char *type,
	       struct MHD_Response *response);
int reply_json(struct exchange *exchange, unsigned status, json_t *json);

/* These are worth 0 too. The text is copied. */
int reply_text(struct exchange *exchange, unsigned status, const char *type, const char *text,
	       size_t len);
int reply_nothing(struct exchange *exchange);
void reply_problem(struct exchange *exchange, const struct error *problem);

void exchange_free(struct exchange *exchange);
