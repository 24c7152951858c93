/*
 * A limited allowance for connections that have shown no credential. They cannot be told apart, so
 * refusing new ones would let an attacker keep everyone out by holding the allowance. Instead the
 * oldest are closed when it runs out, and a prompt client always gets through. Safe from any
 * thread.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/queue.h>

/* Starts as zeros, except for the socket. Remove it before closing that. */
struct unauth_conn {
	int socket;
	int64_t weight; /* how much of the allowance it has; 0 if it is not in the list */
	TAILQ_ENTRY(unauth_conn) link;
};

struct unauth_slots {
	pthread_mutex_t lock;
	int64_t room; /* what is left of the allowance */
	TAILQ_HEAD(, unauth_conn) conns;
};

void unauth_slots_init(struct unauth_slots *slots, int64_t room);

/* Gives `conn` that much more of the allowance. If it had none, it becomes the newest. */
void unauth_slots_add(struct unauth_slots *slots, struct unauth_conn *conn, int64_t weight);

/* Does nothing if `conn` is not in the list, as after it has been shut down. */
void unauth_slots_remove(struct unauth_slots *slots, struct unauth_conn *conn);
