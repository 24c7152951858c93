#include "runs/callback.h"

#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "digest/sha256.h"
#include "http/url.h"
#include "runs/run_view.h"
#include "wire/hosts.h"

#define MIN_KEY 24
#define TIMEOUT (10 * SECOND)

int callback_load_key(const struct config *config, struct buf *key, struct error *err)
{
	const char *path = config->callbacks.secret_file, *encoded;
	auto_with(buf_wipe) struct buf secret = { 0 };

	if (!path)
		return 0;
	if (config_read_secret("callbacks.secret_file", path, &secret, err) < 0)
		return -1;
	encoded = after_prefix(secret.data, "whsec_");
	if (!base64_decode(key, encoded ? encoded : secret.data) || key->len < MIN_KEY)
		return error_set(
			err, ERR_INVALID_CONFIG,
			"callbacks.secret_file must hold at least %d bytes in base64; make it with: echo whsec_$(openssl rand -base64 32)",
			MIN_KEY);
	return 0;
}

int callback_check_url(const struct service *service, const char *url, struct error *err)
{
	const struct list *allowed = &service->config->callbacks.hosts;
	auto_free char *host = url_host(url);
	struct host parsed;

	if (service->callback_key->len == 0)
		return error_set(
			err, ERR_NOT_CONFIGURED,
			"callbacks are off; the operator can set callbacks.hosts and callbacks.secret_file");
	if (!host || !host_parse(host, &parsed))
		return error_set(err, ERR_INVALID_REQUEST,
				 "'callback_url' must be an http or https URL");
	for (size_t i = 0; i < allowed->len; i++)
		if (host_pattern_covers(allowed->items[i], host))
			return 0;
	return error_set(
		err, ERR_HOST_NOT_ALLOWED,
		"callbacks to '%s' are not allowed; the operator can add it to callbacks.hosts",
		host);
}

/* The message's id is the run's, so that a receiver can recognize a repeat. */
static void add_headers(const struct buf *key, const char *id, const char *body,
			struct list *headers)
{
	struct quantity time = number_text(now_ms() / SECOND);
	auto_free char *content = xasprintf("%s.%s.%s", id, time.text, body);
	auto_buf struct buf signature = { 0 };
	unsigned char digest[SHA256_BYTES];

	hmac_sha256(key->data, key->len, content, strlen(content), digest);
	base64_encode(&signature, digest, sizeof(digest));
	list_add(headers, "Content-Type: application/json");
	list_addf(headers, "webhook-id: %s", id);
	list_addf(headers, "webhook-timestamp: %s", time.text);
	list_addf(headers, "webhook-signature: v1,%s", signature.data);
}

int callback_send(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct service *service = context;
	auto_run struct run run = { 0 };
	auto_json json_t *data = NULL, *message = NULL;
	auto_free char *body = NULL;
	auto_list struct list headers = { 0 };
	auto_reply struct http_reply reply = { 0 };
	struct http_request request;
	int found = run_load(service->db, work->subject, &run, err);

	(void)wait_ms;
	if (found <= 0)
		return found;
	if (callback_check_url(service, run.callback_url, err) < 0 ||
	    run_view(service, &run, &data, err) < 0)
		return -1;
	message = json_pack("{s:s, s:O, s:O}", "type", "run.done", "timestamp",
			    json_at(data, "finished_at"), "data", data);
	body = json_text(message);
	add_headers(service->callback_key, run.id, body, &headers);
	request = (struct http_request){
		.method = "POST",
		.url = run.callback_url,
		.headers = headers,
		.body = body,
		.body_len = strlen(body),
		.timeout_ms = TIMEOUT,
	};
	if (http_send(&request, &reply, err) < 0)
		return error_wrap(err, "cannot call back");
	/* 410 asks us to stop. A redirect could lead anywhere, so it is a failure. */
	if (reply.status / 100 == 2 || reply.status == 410)
		return 0;
	return error_retry(err, ERR_CALLBACK_REFUSED, 1, "the callback was answered with %d",
			   reply.status);
}
