#include "base/lobby.h"

#include <sys/socket.h>

#include "base/lock.h"

void lobby_init(struct lobby *lobby, int64_t room)
{
	*lobby = (struct lobby){ PTHREAD_MUTEX_INITIALIZER, room };
	TAILQ_INIT(&lobby->guests);
}

static void remove_guest(struct lobby *lobby, struct lobby_guest *guest)
{
	TAILQ_REMOVE(&lobby->guests, guest, link);
	lobby->room += guest->weight;
	guest->weight = 0;
}

void lobby_add(struct lobby *lobby, struct lobby_guest *guest, int64_t weight)
{
	LOCK(&lobby->lock);

	if (!guest->weight)
		TAILQ_INSERT_TAIL(&lobby->guests, guest, link);
	guest->weight += weight;
	lobby->room -= weight;
	while (lobby->room < 0) {
		struct lobby_guest *oldest = TAILQ_FIRST(&lobby->guests);

		/* Its owner sees the end of the connection, and closes it in the usual way. */
		shutdown(oldest->socket, SHUT_RDWR);
		remove_guest(lobby, oldest);
	}
}

void lobby_leave(struct lobby *lobby, struct lobby_guest *guest)
{
	LOCK(&lobby->lock);

	if (guest->weight)
		remove_guest(lobby, guest);
}
