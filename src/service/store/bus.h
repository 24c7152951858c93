/* How replicas wake each other: PostgreSQL's LISTEN and NOTIFY. For one thread. */
#pragma once

#include "store/db.h"

/* Each listener shares this advisory lock, so that the server can count them. */
#define BUS_LOCK "1918987888"

struct bus;

/* Borrows both. The bus has a connection of its own, under the time limits of `db`. */
struct bus *bus_new(struct db *db, const char *url);

/* Returns 1 if it had to connect, in which case messages may have been missed, else 0. */
int bus_connect(struct bus *bus, struct error *err);

/* To every other listener. No message may hold a space. */
int bus_send(struct bus *bus, const struct list *messages, struct error *err);

/* Adds the messages that have come, without waiting. */
int bus_receive(struct bus *bus, struct list *messages, struct error *err);

/* What to poll for more, or -1 if it is not connected. */
int bus_fd(const struct bus *bus);

void bus_free(struct bus *bus);
