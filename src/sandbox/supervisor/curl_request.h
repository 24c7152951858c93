/* One HTTP request at a time, made by the machine's curl, as this program has no TLS. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"

/* It is idle while `output` is -1. Times are from monotonic_ms(). */
struct curl_request {
	pid_t pid;
	int output;
	struct buf reply;
	int64_t failing_since; /* when failures began; 0 after a final answer */
	int64_t retry_at;      /* the earliest time to try again after a failure */
};

bool curl_request_is_ready(const struct curl_request *request);

/* Starts a POST, or a GET if `body` is NULL. `bearer` appears on no command line. */
void curl_request_send(struct curl_request *request, const char *url, const char *bearer,
		       const char *body, size_t len);

/*
 * Call when `output` can be read. Returns the HTTP status once `reply` is whole. Returns 0 until
 * then, and also after a failure that is worth another try.
 */
int curl_request_receive(struct curl_request *request);

void curl_request_release(struct curl_request *request);
