/* The head of a request to the proxy: the only bytes of a command's that the supervisor parses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "wire/hosts.h"

#define PROXY_REQUEST_MAX_HEAD 32768

/* Plain data, so that a confined process can fill it in and pass it on. */
struct proxy_request {
	int tunnel;                    /* CONNECT, as opposed to plain HTTP */
	char authority[HOST_SIZE + 8]; /* as the client wrote it; without NUL, but not checked */
	size_t len;
	char onward[PROXY_REQUEST_MAX_HEAD + 512]; /* what to send the server first */
};

/*
 * Takes what the client has sent so far, up to PROXY_REQUEST_MAX_HEAD bytes. Returns 1, or 0 if the
 * head is not all there, or -1 if it is not a request for a proxy.
 */
int proxy_request_parse(const char *data, size_t len, struct proxy_request *request);
