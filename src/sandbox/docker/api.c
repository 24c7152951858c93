#include "docker/api.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define CALL_TIMEOUT MINUTE

static int explain_no_answer(const char *socket, struct error *err)
{
	if (access(socket, W_OK) < 0)
		error_fill_errno(err, "cannot use the socket");
	return error_set(err, ERR_DOCKER_UNREACHABLE,
			 "the Docker engine at '%s' does not answer (%s); start it, or check "
			 "'docker.host'",
			 socket, err->message);
}

static int explain_refusal(const struct http_reply *reply, struct error *err)
{
	struct code code = reply->status == 404 ? ERR_DOCKER_NOT_FOUND : ERR_DOCKER_REFUSED;
	auto_json json_t *json = NULL;

	if (json_parse(buf_text(&reply->body), reply->body.len, &json, err) == 0 &&
	    json_text_at(json, "message"))
		return error_set(err, code, "%s", json_text_at(json, "message"));
	return error_set(err, code, "the Docker engine answered with status %d", reply->status);
}

/*
 * The URL names no API version, because Docker drops old ones, and what we use is the same in all.
 */
int docker_send(const char *socket, const struct docker_call *call, json_t **answer,
		struct error *err)
{
	auto_free char *url = xasprintf("http://docker%s", call->route);
	auto_free char *body = call->body ? json_text(call->body) : NULL;
	auto_list struct list headers = { 0 };
	auto_reply struct http_reply reply = { 0 };
	struct http_request request = { .method = call->method,
					.url = url,
					.body = body,
					.body_len = body ? strlen(body) : 0,
					.timeout_ms = call->sink ? 0 : CALL_TIMEOUT,
					.once = true,
					.sink = call->sink,
					.context = call->context,
					.unix_socket = socket };

	list_add(&headers, "Content-Type: application/json");
	request.headers = headers;
	if (http_send(&request, &reply, err) < 0)
		return err->retry_ms ? explain_no_answer(socket, err) : -1;
	if (reply.status / 100 != 2)
		return explain_refusal(&reply, err);
	if (answer && json_parse(buf_text(&reply.body), reply.body.len, answer, err) < 0)
		return error_set(err, ERR_DOCKER_REFUSED,
				 "what answers at '%s' is not a Docker engine", socket);
	return 0;
}
