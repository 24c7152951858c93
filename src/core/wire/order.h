/* An order: what the service tells the runner just before a job, on the same connection. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct order {
	char *provider;

	/* Where to fetch the job's commit from, if it has one. */
	char *repo_id; /* names the mirror */
	char *repo_url;
	char *repo_token; /* reads that repository; never stored */

	/* The workspace whose files are the job's main tree, if any. */
	char *workspace;
	int64_t max_bytes; /* the most that it may hold */
	bool out_of_turn;  /* the job only reads them, and so need not wait for another */

	/* In an order with no provider or job: an operation on the workspace, or on a port. */
	char *action;
	char *path;
	int64_t offset;
};

#define auto_order auto_with(order_release)

void order_encode(const struct order *order, struct buf *out);

/* Reads an order from a socket, leaving the job behind it. Release `order` in any case. */
int order_receive(int fd, struct order *order, struct error *err);

/* Whether an order for `provider` has begun to arrive on the socket. Takes nothing from it. */
bool order_is_for(int fd, const char *provider);

void order_release(struct order *order);
