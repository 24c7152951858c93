/*
 * Room for the connections of strangers. They cannot be told apart, so none is refused: when the
 * room runs out, those who have been there longest are hung up on. Holding on to it then gains
 * nothing, and whoever is prompt gets through. Safe from any thread.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/queue.h>

/* Zeros, but for the socket. It must leave before that is closed. */
struct unauth_conn {
	int socket;
	int64_t weight; /* 0 unless it is in a slots */
	TAILQ_ENTRY(unauth_conn) link;
};

struct unauth_slots {
	pthread_mutex_t lock;
	int64_t room;
	TAILQ_HEAD(, unauth_conn) conns;
};

void unauth_slots_init(struct unauth_slots *slots, int64_t room);

/* Gives `conn` that much more of the room. One that had none joins the end of the line. */
void unauth_slots_add(struct unauth_slots *slots, struct unauth_conn *conn, int64_t weight);

/* Does nothing if the conn is not there. */
void unauth_slots_remove(struct unauth_slots *slots, struct unauth_conn *conn);
