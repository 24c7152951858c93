/* The streams of messages to and from the daemon in an E2B sandbox, whose guest is not trusted. */
#pragma once

#include "json/json.h"

struct e2b_output {
	int64_t status;
	struct buf out, err;
};

#define auto_e2b_output auto_with(e2b_output_release)

void e2b_stream_add(struct buf *out, const json_t *message);

/* Reads what a process wrote, and its status. Fails with "e2b_stream_cut" unless it has exited. */
int e2b_stream_read(const struct buf *frames, struct e2b_output *output, struct error *err);

void e2b_output_release(struct e2b_output *output);
