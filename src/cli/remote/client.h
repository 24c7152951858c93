/* A client of the service at RANPROOF_URL, with the token in RANPROOF_TOKEN. */
#pragma once

#include "json/json.h"

/* A POST carries an idempotency key, and is retried if the connection fails. `body` may be NULL. */
int client_call(const char *method, const char *path, const json_t *body, json_t **json,
		struct error *err);

/* A POST with more `headers`, which is never repeated. */
int client_post_once(const char *path, const struct list *headers, const json_t *body,
		     json_t **json, struct error *err);

/* Sends bytes, if `body` is not NULL, and copies those of the answer to standard output. */
int client_transfer(const char *method, const char *path, const char *body, size_t len,
		    struct error *err);

typedef int client_listener(void *context, const char *name, const json_t *data, struct error *err);

/* Passes on each of a run's events up to "done", picking up again after a lost connection. */
int client_follow(const char *id, client_listener *listener, void *context, struct error *err);
