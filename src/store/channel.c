#include "store/channel.h"

#include "store/link.h"

/* The server takes under 8,000 bytes at once, which leaves room for one more message. */
#define BATCH 7000

struct channel {
	const char *url;
	struct link link;
};

struct channel *channel_new(const char *url)
{
	struct channel *channel = xcalloc(1, sizeof(*channel));

	channel->url = url;
	return channel;
}

int channel_connect(struct channel *channel, struct error *err)
{
	if (link_is_open(&channel->link))
		return 0;
	if (link_open(&channel->link, channel->url, err) < 0 ||
	    link_script(&channel->link, "LISTEN ranproof", err) < 0)
		return -1;
	return 1;
}

int channel_send(struct channel *channel, const struct list *messages, struct error *err)
{
	for (size_t i = 0; i < messages->len;) {
		auto_buf struct buf batch = { 0 };

		while (i < messages->len && batch.len < BATCH)
			buf_printf(&batch, "%s ", messages->items[i++]);
		if (link_query(&channel->link, "SELECT pg_notify('ranproof', $1)",
			       VALUES(TEXT(batch.data)), NULL, err) < 0)
			return -1;
	}
	return 0;
}

int channel_receive(struct channel *channel, struct list *messages, struct error *err)
{
	PGconn *connection = channel->link.connection;
	PGnotify *notice;

	if (!PQconsumeInput(connection))
		return link_fail(&channel->link, err);
	while ((notice = PQnotifies(connection))) {
		if (notice->be_pid != PQbackendPID(connection))
			list_split(messages, notice->extra, " ");
		PQfreemem(notice);
	}
	return 0;
}

int channel_fd(const struct channel *channel)
{
	return PQsocket(channel->link.connection);
}

void channel_free(struct channel *channel)
{
	link_close(&channel->link);
	free(channel);
}
