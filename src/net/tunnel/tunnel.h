/*
 * Connections to a runner on another machine. The service opens a TLS connection for each job or
 * port, and sends a line that says which. The tunnel, a process beside the runner, answers with
 * TUNNEL_OPEN or with an error's code and message. After that, both ends copy bytes with pump().
 */
#pragma once

#include "tunnel/tls.h"

#define TUNNEL_TO_RUNNER "ranproof-tunnel 1 runner"
#define TUNNEL_TO_PORT "ranproof-tunnel 1 port " /* and a run's id */
#define TUNNEL_OPEN "open"

struct tunnel_settings {
	SSL_CTX *context;
	const char *socket_path; /* the runner's */
	int interrupt;           /* becomes readable when it is time to stop */
	int64_t grace;           /* how long open connections may then go on */
};

/* The runner's end. `listener` does not block, and is closed at the interrupt. */
int tunnel_serve(const struct tunnel_settings *settings, int *listener, struct error *err);

/* The service's end: to the runner called `name`, or if `run` is not NULL, to that run's port. */
int tunnel_open(SSL_CTX *context, const char *name, const char *address, const char *run, SSL **tls,
		struct error *err);
