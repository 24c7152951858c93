/* Calls to the Docker Engine API, on its Unix socket. */
#pragma once

#include "http/client.h"
#include "json/json.h"

struct docker_call {
	const char *method, *route;
	const json_t *body; /* may be NULL */
	http_sink *sink;    /* for a reply that is a stream, which may then take any time */
	void *context;
};

/*
 * *answer, unless `answer` is NULL, becomes the reply. The errors are "docker_unreachable",
 * "docker_not_found" and "docker_refused", or the sink's own.
 */
int docker_send(const char *socket, const struct docker_call *call, json_t **answer,
		struct error *err);
