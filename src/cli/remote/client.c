#include "remote/client.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/command.h"
#include "http/client.h"
#include "http/url.h"

#define CALL_TRIES 3
#define FOLLOW_TRIES 120 /* enough to sit out a restart of the service */
#define RETRY_MICROSECONDS 500000
#define MAX_LINE ((size_t)64 << 20)

static int check_reply(const struct http_reply *reply, struct error *err)
{
	auto_json json_t *problem = NULL;
	const char *code, *detail;

	if (reply->status >= 200 && reply->status < 300)
		return 0;
	problem = json_restore(buf_text(&reply->body));
	code = json_text_at(problem, "code");
	detail = json_text_at(problem, "detail");
	if (code && detail)
		return error_retry(err, code_from_text(code), reply->status == 503, "%s", detail);
	return error_retry(err, ERR_SERVICE_FAILED, reply->status >= 502,
			   "RANPROOF_URL answered %d, and not as ranproof does", reply->status);
}

/* Fills in the request's URL, and adds to its headers. */
static int send_request(struct http_request request, const char *path, const char *extra_header,
			struct http_reply *reply, struct error *err)
{
	const char *base = environment("RANPROOF_URL"), *token = environment("RANPROOF_TOKEN");
	auto_free char *url = NULL;
	auto_list struct list headers = { 0 };

	if (!base || !token)
		return error_set(
			err, ERR_USAGE,
			"set both RANPROOF_URL and RANPROOF_TOKEN, to a service and a token from `ranproof token create`");
	url = xasprintf("%.*s%s", (int)strlen(base) - ends_with(base, "/"), base, path);
	list_addf(&headers, "Authorization: Bearer %.*s", (int)strcspn(token, "\r\n"), token);
	list_addf(&headers, "Content-Type: application/%s",
		  streq(request.method, "PUT") ? "octet-stream" : "json");
	list_add(&headers, extra_header);
	list_add_all(&headers, &request.headers);
	request.url = url;
	request.headers = headers;
	if (http_send(&request, reply, err) < 0)
		return err->retry_ms ? error_wrap(err, "no answer from %s", base) : -1;
	return check_reply(reply, err);
}

int client_call(const char *method, const char *path, const json_t *body, json_t **json,
		struct error *err)
{
	auto_free char *text = body ? json_text(body) : xstrdup(streq(method, "POST") ? "" : NULL);
	auto_free char *random = random_hex(16), *key = xasprintf("Idempotency-Key: %s", random);
	struct http_request request = { method, .body = text, .body_len = text ? strlen(text) : 0,
					.timeout_ms = 2 * MINUTE };
	auto_reply struct http_reply reply = { 0 };

	for (int tries = 1; send_request(request, path, key, &reply, err) < 0; tries++) {
		if (!err->retry_ms || tries == CALL_TRIES)
			return -1;
		usleep(RETRY_MICROSECONDS);
	}
	return json_parse(buf_text(&reply.body), reply.body.len, json, err);
}

int client_post_once(const char *path, const struct list *headers, const json_t *body,
		     json_t **json, struct error *err)
{
	auto_free char *text = json_text(body);
	struct http_request request = { .method = "POST",
					.headers = *headers,
					.body = text,
					.body_len = strlen(text),
					.timeout_ms = 10 * MINUTE,
					.once = true };
	auto_reply struct http_reply reply = { 0 };

	if (send_request(request, path, "Accept: application/json", &reply, err) < 0)
		return -1;
	return json_parse(buf_text(&reply.body), reply.body.len, json, err);
}

static int print_bytes(void *context, const char *data, size_t len, struct error *err)
{
	(void)context;
	return write_all(STDOUT_FILENO, data, len, err);
}

int client_transfer(const char *method, const char *path, const char *body, size_t len,
		    struct error *err)
{
	struct http_request request = { method, .body = body, .body_len = len, .timeout_ms = HOUR,
					.sink = print_bytes };
	auto_reply struct http_reply reply = { 0 };

	return send_request(request, path, "Accept: */*", &reply, err);
}

/* Reads server-sent events in the form that our service writes: an id, a name, one line of data. */
struct event_stream {
	client_listener *listener;
	void *context;
	struct buf line;
	char *id, *name, *last_id;
	bool heard, done;
};

static void event_stream_release(struct event_stream *stream)
{
	buf_release(&stream->line);
	free(stream->id);
	free(stream->name);
	free(stream->last_id);
}

static int take_line(struct event_stream *stream, const char *line, struct error *err)
{
	auto_json json_t *data = NULL;
	const char *value;

	if ((value = after_prefix(line, "id: ")))
		replace_string(&stream->id, value);
	if ((value = after_prefix(line, "event: ")))
		replace_string(&stream->name, value);
	if (!(value = after_prefix(line, "data: ")))
		return 0;
	if (json_parse(value, strlen(value), &data, err) < 0 ||
	    stream->listener(stream->context, stream->name, data, err) < 0)
		return -1;
	if (stream->id)
		replace_string(&stream->last_id, stream->id);
	stream->done = streq(stream->name, "done");
	return 0;
}

static int on_data(void *context, const char *data, size_t len, struct error *err)
{
	struct event_stream *stream = context;

	stream->heard = true;
	while (len > 0) {
		const char *newline = memchr(data, '\n', len);
		size_t piece = newline ? (size_t)(newline - data) : len;

		if (!buf_add_capped(&stream->line, data, piece, MAX_LINE))
			return error_set(err, ERR_TOO_LARGE,
					 "the service sent an event of absurd size");
		if (!newline)
			break;
		if (take_line(stream, buf_text(&stream->line), err) < 0)
			return -1;
		buf_resize(&stream->line, 0);
		data += piece + 1;
		len -= piece + 1;
	}
	return 0;
}

int client_follow(const char *id, client_listener *listener, void *context, struct error *err)
{
	auto_with(event_stream_release) struct event_stream stream = { listener, context,
								       .last_id = xstrdup("0") };
	auto_free char *encoded = url_encode(id, ""),
		       *path = xasprintf("/v1/runs/%s/events", encoded);
	struct http_request request = { "GET", .sink = on_data, .context = &stream };

	for (int tries = FOLLOW_TRIES - CALL_TRIES;; usleep(RETRY_MICROSECONDS)) {
		auto_free char *resume = xasprintf("Last-Event-ID: %s", stream.last_id);
		auto_reply struct http_reply reply = { 0 };

		stream.heard = false;
		buf_release(&stream.line);
		free_pointer(&stream.id);
		if (send_request(request, path, resume, &reply, err) == 0)
			error_fill(err, ERR_NETWORK, 1,
				   "the service ended the stream before the run was done");
		if (stream.done)
			return 0;
		tries = stream.heard ? 0 : tries + 1;
		if (!err->retry_ms || tries == FOLLOW_TRIES)
			return -1;
	}
}
