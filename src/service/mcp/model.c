#include "mcp/model.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "http/client.h"

#define TIMEOUT (5 * MINUTE)
#define MAX_CALLS 16
#define MAX_REPLY ((size_t)1 << 20)

static char *request_text(const struct agent_config *config, json_t *messages, const json_t *tools)
{
	auto_json json_t *body = json_pack("{s:s, s:O, s:[]}", "model", config->model, "messages",
					   messages, "tools");
	const json_t *each;
	size_t i;

	json_array_foreach(tools, i, each)
		json_array_append_new(json_at(body, "tools"),
				      json_pack("{s:s, s:{s:O, s:O, s:O}}", "type", "function",
						"function", "name", json_at(each, "name"),
						"description", json_at(each, "description"),
						"parameters", json_at(each, "inputSchema")));
	return json_text(body);
}

static int read_message(const json_t *reply, json_t **message, struct error *err)
{
	json_t *said = json_at(json_array_get(json_at(reply, "choices"), 0), "message"),
	       *calls = json_at(said, "tool_calls");
	const json_t *call;
	size_t i;

	if (!json_is_object(said) || json_array_size(calls) > MAX_CALLS)
		return error_set(err, ERR_MODEL_FAILED,
				 "the model's reply has no message, or more than %d tool calls",
				 MAX_CALLS);
	json_array_foreach(calls, i, call)
		if (!json_text_at(call, "id") || !json_text_at(call, "function.name"))
			return error_set(err, ERR_MODEL_FAILED,
					 "a tool call in the model's reply has no id or no name");
	*message = json_pack("{s:s, s:s?}", "role", "assistant", "content",
			     json_text_at(said, "content"));
	if (json_array_size(calls))
		json_object_set(*message, "tool_calls", calls);
	return 0;
}

int model_ask(const struct agent_config *config, const struct buf *key, json_t *messages,
	      const json_t *tools, json_t **message, struct error *err)
{
	auto_free char *url = xasprintf("%s%schat/completions", config->url,
					ends_with(config->url, "/") ? "" : "/");
	auto_free char *body = request_text(config, messages, tools);
	auto_list struct list headers = { 0 };
	auto_reply struct http_reply reply = { 0 };
	auto_json json_t *json = NULL;

	list_add(&headers, "Content-Type: application/json");
	if (key->len)
		list_addf(&headers, "Authorization: Bearer %s", key->data);
	if (http_send(&(struct http_request){ .method = "POST",
					      .url = url,
					      .headers = headers,
					      .body = body,
					      .body_len = strlen(body),
					      .timeout_ms = TIMEOUT },
		      &reply, err) < 0)
		return error_retry(err, ERR_MODEL_FAILED, err->retry_ms,
				   "no answer from the model: %s", err->message);
	if (reply.body.len > MAX_REPLY)
		return error_set(err, ERR_MODEL_FAILED, "the model's reply is over 1 MiB");
	json = json_restore(buf_text(&reply.body));
	if (reply.status == 200)
		return read_message(json, message, err);
	/* A refusal of the key often quotes part of it, and the caller is not the operator. */
	return error_retry(err, ERR_MODEL_FAILED, reply.status == 429 || reply.status >= 500,
			   "the model's endpoint answered %d: %.300s", reply.status,
			   reply.status == 401 || reply.status == 403 ||
					   !json_text_at(json, "error.message")
				   ? "the operator should check the 'agent' settings"
				   : json_text_at(json, "error.message"));
}
