#include "base/unauth_slots.h"

#include <sys/socket.h>

#include "base/lock.h"

void unauth_slots_init(struct unauth_slots *slots, int64_t room)
{
	*slots = (struct unauth_slots){ PTHREAD_MUTEX_INITIALIZER, room };
	TAILQ_INIT(&slots->conns);
}

static void remove_conn(struct unauth_slots *slots, struct unauth_conn *conn)
{
	TAILQ_REMOVE(&slots->conns, conn, link);
	slots->room += conn->weight;
	conn->weight = 0;
}

void unauth_slots_add(struct unauth_slots *slots, struct unauth_conn *conn, int64_t weight)
{
	LOCK(&slots->lock);

	if (!conn->weight)
		TAILQ_INSERT_TAIL(&slots->conns, conn, link);
	conn->weight += weight;
	slots->room -= weight;
	while (slots->room < 0) {
		struct unauth_conn *oldest = TAILQ_FIRST(&slots->conns);

		/* Its owner sees the end of the connection, and closes it in the usual way. */
		shutdown(oldest->socket, SHUT_RDWR);
		remove_conn(slots, oldest);
	}
}

void unauth_slots_remove(struct unauth_slots *slots, struct unauth_conn *conn)
{
	LOCK(&slots->lock);

	if (conn->weight)
		remove_conn(slots, conn);
}
