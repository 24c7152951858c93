/* How replicas wake each other: PostgreSQL's LISTEN and NOTIFY. For one thread. */
#pragma once

#include "store/db.h"

struct channel;

/* Borrows the URL. */
struct channel *channel_new(const char *url);

/* Returns 1 if it had to connect, in which case messages may have been missed, else 0. */
int channel_connect(struct channel *channel, struct error *err);

/* To every other listener. No message may hold a space. */
int channel_send(struct channel *channel, const struct list *messages, struct error *err);

/* Adds the messages that have come, without waiting. */
int channel_receive(struct channel *channel, struct list *messages, struct error *err);

/* What to poll for more, or -1 if it is not connected. */
int channel_fd(const struct channel *channel);

void channel_free(struct channel *channel);
