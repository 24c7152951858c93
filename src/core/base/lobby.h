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
struct lobby_guest {
	int socket;
	int64_t weight; /* 0 unless it is in a lobby */
	TAILQ_ENTRY(lobby_guest) link;
};

struct lobby {
	pthread_mutex_t lock;
	int64_t room;
	TAILQ_HEAD(, lobby_guest) guests;
};

void lobby_init(struct lobby *lobby, int64_t room);

/* Gives `guest` that much more of the room. One that had none joins the end of the line. */
void lobby_add(struct lobby *lobby, struct lobby_guest *guest, int64_t weight);

/* Does nothing if the guest is not there. */
void lobby_leave(struct lobby *lobby, struct lobby_guest *guest);
