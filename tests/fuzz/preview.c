/*
 * However a connection's bytes are cut up, its messages end at the same places. A filtered head is
 * still one head, with no token in a request and no domain on a cookie.
 */
#include <strings.h>
#include <sys/param.h>

#include "fuzz.h"
#include "preview/body.h"
#include "preview/filter.h"
#include "runs/access.h"

struct reader {
	struct buf in;
	struct body body;
	size_t body_len;
	struct buf seen; /* each head's first line, and the length of the body before it */
};

static void refilter(void (*filter)(const struct head *, struct buf *), const struct head *head,
		     struct head *filtered)
{
	auto_buf struct buf text = { 0 };

	filter(head, &text);
	require(head_take(&text, filtered) == 1 && text.len == 0);
	require(strcmp(filtered->first, head->first) == 0);
}

static void check_cookie(const char *cookie)
{
	while (cookie && (cookie = strchr(cookie, ';'))) {
		cookie += 1 + strspn(cookie + 1, " \t");
		require(strncasecmp(cookie, "domain", 6) != 0);
	}
}

static void check_filters(const struct head *head, const struct body *body)
{
	auto_head struct head request = { 0 }, response = { 0 };
	struct body after;

	refilter(filter_request, head, &request);
	require(body_begin(&after, &request, BODY_ENDED));
	require(after.stage == body->stage && after.left == body->left);
	for (size_t i = 0; i < request.fields.len; i++)
		require(!access_mentions_token(request.fields.items[i]));

	refilter(filter_response, head, &response);
	require(body_begin(&after, &response, BODY_ENDED));
	require(after.stage == body->stage && after.left == body->left);
	for (size_t i = 0; i < response.fields.len; i++)
		check_cookie(field_value(response.fields.items[i], "set-cookie"));
}

/* Takes all that it can of what has come. False if that is malformed. */
static bool digest(struct reader *reader)
{
	for (;;) {
		auto_head struct head head = { 0 };
		ssize_t len = body_scan(&reader->body, buf_text(&reader->in), reader->in.len);
		int found;

		if (len < 0)
			return false;
		buf_consume(&reader->in, (size_t)len);
		reader->body_len += (size_t)len;
		if (reader->body.stage != BODY_ENDED ||
		    (found = head_take(&reader->in, &head)) == 0)
			return true;
		if (found < 0 || !body_begin(&reader->body, &head, BODY_ENDED))
			return false;
		check_filters(&head, &reader->body);
		buf_printf(&reader->seen, "%zu %d %s\n", reader->body_len, head_keeps_alive(&head),
			   head.first);
	}
}

static struct buf read_messages(const struct buf *input, size_t piece)
{
	struct reader reader = { 0 };
	bool sound = true;

	for (size_t at = 0; sound && at < input->len; at += piece) {
		buf_add(&reader.in, input->data + at, MIN(piece, input->len - at));
		sound = digest(&reader);
	}
	if (sound)
		buf_printf(&reader.seen, "%zu %d", reader.body_len, reader.body.stage);
	buf_release(&reader.in);
	return reader.seen;
}

void fuzz(const struct buf *input)
{
	auto_buf struct buf whole = read_messages(input, input->len);
	auto_buf struct buf split = read_messages(input, piece_size(input));

	require(same_bytes(&whole, &split));
}
