#include "providers/e2b_api.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "http/client.h"

#define DAEMON_PORT "49983"
#define DEFAULT_DOMAIN "e2b.app"
#define CALL_TIMEOUT MINUTE
#define LONGEST_RETRY_AFTER 300

static int64_t retry_after(const struct http_reply *reply)
{
	const char *header = http_header(reply, "Retry-After");
	int64_t seconds;

	return header && parse_number(header, LONGEST_RETRY_AFTER, &seconds) ? seconds * SECOND + 1
									     : 1;
}

static int check_status(const struct http_reply *reply, struct error *err)
{
	auto_json json_t *body = NULL;
	int status = reply->status;
	const char *said;

	if (status / 100 == 2)
		return 0;
	json_parse(buf_text(&reply->body), reply->body.len, &body, err);
	said = json_text_at(body, "message") ? json_text_at(body, "message") : "no reason given";
	if (status == 429)
		return error_retry(
			err, ERR_E2B_RATE_LIMITED, retry_after(reply),
			"E2B's rate limit was reached (%.300s); try again later, or lower e2b.jobs",
			said);
	if (status >= 500)
		return error_retry(err, ERR_E2B_UNAVAILABLE, retry_after(reply),
				   "E2B answered %d (%.300s); try again later", status, said);
	return error_set(err, ERR_E2B_REFUSED, "E2B answered %d (%.300s)", status, said);
}

/* Releases the request's headers. */
static int send_request(struct http_request *request, struct http_reply *reply, struct error *err)
{
	int status = http_send(request, reply, err);

	list_release(&request->headers);
	return status < 0 ? error_wrap(err, "cannot reach E2B") : 0;
}

/* `body` may be NULL. */
static int call_control(const struct e2b_config *config, const char *method, const char *path,
			const json_t *body, struct http_reply *reply, struct error *err)
{
	auto_with(buf_wipe) struct buf key = { 0 };
	auto_free char *url = xasprintf("%s%s", config->api_url, path);
	auto_free char *text = body ? json_text(body) : NULL;
	struct http_request request = { method, url, .body = text,
					.body_len = text ? strlen(text) : 0,
					.timeout_ms = CALL_TIMEOUT };

	if (config_read_secret("e2b.api_key_file", config->api_key_file, &key, err) < 0)
		return -1;
	list_addf(&request.headers, "X-API-Key: %s", buf_text(&key));
	list_add(&request.headers, "Content-Type: application/json");
	if (send_request(&request, reply, err) < 0)
		return -1;
	if (reply->status == 401)
		return error_set(err, ERR_E2B_KEY_REFUSED,
				 "E2B refused the key; put a valid one in e2b.api_key_file");
	return check_status(reply, err);
}

static int call_about_sandbox(const struct e2b_sandbox *sandbox, const char *method,
			      const char *rest, const json_t *body, struct error *err)
{
	auto_free char *path = xasprintf("/sandboxes/%s%s", sandbox->id, rest);
	auto_reply struct http_reply reply = { 0 };
	int status = call_control(sandbox->config, method, path, body, &reply, err);

	if (reply.status == 404)
		return error_set(
			err, ERR_E2B_SANDBOX_GONE,
			"the E2B sandbox went away before the job ended; run it again if that is safe");
	return status;
}

static json_int_t grace_seconds(const struct e2b_sandbox *sandbox)
{
	return (sandbox->config->grace + SECOND - 1) / SECOND;
}

/* What E2B tells us of a sandbox goes into URLs and headers, so it is checked first. */
static bool is_plain(const char *text, const char *allowed)
{
	return text && made_of(text, allowed);
}

static int read_address(struct e2b_sandbox *sandbox, const json_t *made, struct error *err)
{
	const char *id = json_text_at(made, "sandboxID"), *domain = json_text_at(made, "domain");
	const char *token = json_text_at(made, "envdAccessToken");

	if (!is_plain(id, ALPHANUMERIC "-_"))
		return error_set(err, ERR_E2B_REFUSED, "e2b.api_url did not answer with a sandbox");
	replace_string(&sandbox->id, id);
	if (!domain || !domain[0])
		domain = DEFAULT_DOMAIN;
	if (!is_plain(domain, ALPHANUMERIC "-.") || !is_plain(token, ALPHANUMERIC "-_.=+/"))
		return error_set(
			err, ERR_E2B_REFUSED,
			"the sandbox came without a usable address and access token; rebuild e2b.template");
	replace_string(&sandbox->domain, domain);
	replace_string(&sandbox->token, token);
	return 0;
}

int e2b_create(struct e2b_sandbox *sandbox, const char *run, bool online, struct error *err)
{
	auto_json json_t *made = NULL;
	auto_json json_t *body = json_pack(
		"{s:s, s:I, s:{s:s}, s:b, s:{s:b}}", "templateID", sandbox->config->template,
		"timeout", grace_seconds(sandbox), "metadata", "ranproof_run", run,
		"allow_internet_access", online, "network", "allowPublicTraffic", false);
	auto_reply struct http_reply reply = { 0 };

	if (call_control(sandbox->config, "POST", "/v2/sandboxes", body, &reply, err) < 0)
		return error_wrap(err, "cannot create a sandbox");
	json_parse(buf_text(&reply.body), reply.body.len, &made, err);
	return read_address(sandbox, made, err);
}

int e2b_renew(const struct e2b_sandbox *sandbox, struct error *err)
{
	auto_json json_t *body = json_pack("{s:I}", "timeout", grace_seconds(sandbox));

	return call_about_sandbox(sandbox, "POST", "/timeout", body, err);
}

int e2b_delete(const struct e2b_sandbox *sandbox, struct error *err)
{
	if (call_about_sandbox(sandbox, "DELETE", "", NULL, err) < 0 &&
	    !error_is(err, ERR_E2B_SANDBOX_GONE))
		return error_wrap(err, "cannot delete a sandbox");
	return 0;
}

static int call_daemon(const struct e2b_sandbox *sandbox, const char *path,
		       struct http_request *request, struct http_reply *reply, struct error *err)
{
	const char *id = sandbox->id;
	const char *base = sandbox->config->sandbox_url;
	auto_free char *url =
		base ? xasprintf("%s%s", base, path)
		     : xasprintf("https://" DAEMON_PORT "-%s.%s%s", id, sandbox->domain, path);
	struct http_request addressed = *request;

	addressed.method = "POST";
	addressed.url = url;
	list_addf(&addressed.headers, "E2b-Sandbox-Id: %s", id);
	list_add(&addressed.headers, "E2b-Sandbox-Port: " DAEMON_PORT);
	list_addf(&addressed.headers, "X-Access-Token: %s", sandbox->token);
	if (send_request(&addressed, reply, err) < 0)
		return -1;
	/* A 502 means a sandbox that is gone, or a passing fault. The control plane knows which. */
	if (reply->status == 502 && e2b_renew(sandbox, err) < 0)
		return -1;
	return check_status(reply, err);
}

int e2b_upload(const struct e2b_sandbox *sandbox, const char *path, const struct buf *data,
	       struct error *err)
{
	auto_free char *route = xasprintf("/files?username=root&path=%s", path);
	struct http_request request = { .body = buf_text(data), .body_len = data->len };
	auto_reply struct http_reply reply = { 0 };

	list_add(&request.headers, "Content-Type: application/octet-stream");
	return call_daemon(sandbox, route, &request, &reply, err);
}

int e2b_run(const struct e2b_sandbox *sandbox, const char *program, const struct list *args,
	    struct e2b_output *output, struct error *err)
{
	auto_json json_t *start = json_pack("{s:{s:s, s:o}, s:b}", "process", "cmd", program,
					    "args", json_from_list(args), "stdin", false);
	auto_buf struct buf frame = { 0 };
	auto_reply struct http_reply reply = { 0 };
	struct http_request request = { 0 };

	e2b_stream_add(&frame, start);
	request.body = frame.data;
	request.body_len = frame.len;
	request.timeout_ms = CALL_TIMEOUT;
	list_add(&request.headers, "Content-Type: application/connect+json");
	list_add(&request.headers, "Connect-Protocol-Version: 1");
	list_add(&request.headers, "Authorization: Basic cm9vdDo="); /* "root:" */
	if (call_daemon(sandbox, "/process.Process/Start", &request, &reply, err) < 0 &&
	    reply.status != 200)
		return -1;
	return e2b_stream_read(&reply.body, output, err);
}
