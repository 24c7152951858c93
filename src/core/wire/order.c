#include "wire/order.h"

#include <string.h>
#include <sys/socket.h>

#include "wire/record.h"

#define ORDER_KIND "ranproof-order"
#define ORDER_MAX_BYTES 65536

static const struct record_field order_fields[] = {
	{ "provider", RECORD_STRING, offsetof(struct order, provider) },
	{ "repo-id", RECORD_STRING, offsetof(struct order, repo_id) },
	{ "repo-url", RECORD_STRING, offsetof(struct order, repo_url) },
	{ "repo-token", RECORD_STRING, offsetof(struct order, repo_token) },
	{ "workspace", RECORD_STRING, offsetof(struct order, workspace) },
	{ "max-bytes", RECORD_NUMBER, offsetof(struct order, max_bytes) },
	{ "out-of-turn", RECORD_FLAG, offsetof(struct order, out_of_turn) },
	{ "action", RECORD_STRING, offsetof(struct order, action) },
	{ "path", RECORD_STRING, offsetof(struct order, path) },
	{ "offset", RECORD_NUMBER, offsetof(struct order, offset) },
	{ NULL },
};

void order_encode(const struct order *order, struct buf *out)
{
	record_encode(out, ORDER_KIND, order_fields, order);
}

int order_receive(int fd, struct order *order, struct error *err)
{
	auto_with(buf_wipe) struct buf text = { 0 };

	*order = (struct order){ 0 };
	if (record_receive(fd, &text, ORDER_MAX_BYTES, err) < 0)
		return -1;
	return record_decode(&text, ORDER_KIND, order_fields, order, err);
}

bool order_is_for(int fd, const char *provider)
{
	auto_buf struct buf wanted = { 0 }, found = { 0 };
	char *room;

	record_put(&wanted, ORDER_KIND, "1");
	record_put(&wanted, "provider", provider);
	room = buf_reserve(&found, wanted.len);
	return recv(fd, room, wanted.len, MSG_PEEK | MSG_DONTWAIT) == (ssize_t)wanted.len &&
	       memcmp(room, wanted.data, wanted.len) == 0;
}

void order_release(struct order *order)
{
	if (order->repo_token)
		explicit_bzero(order->repo_token, strlen(order->repo_token));
	record_release_fields(order_fields, order);
}
