/* The outbound HTTP client. It blocks, keeps connections by thread, and follows no redirect. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/list.h"

/* Takes a body piece by piece. Returning -1 ends the transfer with that error. */
typedef int http_sink(void *context, const char *data, size_t len, struct error *err);

struct http_request {
	const char *method, *url;
	struct list headers; /* "Name: value"; the caller releases them */
	const char *body;    /* may be NULL */
	size_t body_len;
	int64_t timeout_ms; /* 0: none, but a minute of silence still ends it */
	bool once; /* never send it again, as is otherwise done when a kept connection has died */
	http_sink *sink; /* if set, the body of a 200 goes here and not into the reply */
	void *context;
	const char *unix_socket; /* if set, connect here and not to the URL's host */
};

struct http_reply {
	int status;
	struct list headers;
	struct buf body;
};

#define auto_reply auto_with(http_reply_release)

/* Call once, before starting threads. */
int http_init(struct error *err);

/*
 * Any status is a success. The errors are "unreachable" if nothing was sent, and "network" if the
 * server may have acted; both are worth a retry.
 */
int http_send(const struct http_request *request, struct http_reply *reply, struct error *err);

/* Makes every transfer, now or later, fail within a second. For shutting down. */
void http_abort_all(void);

/* NULL if it is absent. */
const char *http_header(const struct http_reply *reply, const char *name);

void http_reply_release(struct http_reply *reply);
