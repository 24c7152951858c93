#include "http/client.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <strings.h>

#define MAX_BODY ((size_t)32 << 20)
#define MAX_HEADERS 256

struct transfer {
	const struct http_request *request;
	struct http_reply *reply;
	CURL *curl;
	struct error *err;
	bool failed; /* `err` is already filled in */
};

static pthread_key_t handle_key;
static atomic_bool aborting;

int http_init(struct error *err)
{
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK ||
	    pthread_key_create(&handle_key, curl_easy_cleanup) != 0)
		return error_set(err, ERR_SYSTEM, "cannot initialize libcurl");
	return 0;
}

void http_abort_all(void)
{
	aborting = true;
}

static CURL *thread_handle(void)
{
	CURL *curl = pthread_getspecific(handle_key);

	if (!curl && (!(curl = curl_easy_init()) || pthread_setspecific(handle_key, curl) != 0))
		abort();
	return curl;
}

static size_t on_header(char *data, size_t size, size_t len, void *context)
{
	struct transfer *transfer = context;
	auto_free char *line = xstrndup(data, size * len);
	long status = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	transfer->reply->status = (int)status;
	line[strcspn(line, "\r\n")] = '\0';
	if (transfer->reply->headers.len < MAX_HEADERS)
		list_add(&transfer->reply->headers, line);
	return len;
}

static size_t on_body(char *data, size_t size, size_t len, void *context)
{
	struct transfer *transfer = context;
	const struct http_request *request = transfer->request;

	if (request->sink && transfer->reply->status == 200) {
		transfer->failed =
			request->sink(request->context, data, size * len, transfer->err) < 0;
	} else if (!buf_add_capped(&transfer->reply->body, data, size * len, MAX_BODY)) {
		error_fill(transfer->err, ERR_TOO_LARGE, 0, "the reply is larger than 32 MiB");
		transfer->failed = true;
	}
	return transfer->failed ? 0 : len;
}

static int on_progress(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	(void)context, (void)a, (void)b, (void)c, (void)d;
	return aborting;
}

static void configure(struct transfer *transfer, struct curl_slist *headers, char *detail)
{
	const struct http_request *request = transfer->request;
	CURL *curl = transfer->curl;

	curl_easy_setopt(curl, CURLOPT_URL, request->url);
#if LIBCURL_VERSION_NUM >= 0x075500
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, request->unix_socket);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "ranproof/" RANPROOF_VERSION);
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
	if (request->body) {
		curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_len);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
	}
	curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)request->once);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, request->timeout_ms ? 0L : 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
}

int http_send(const struct http_request *request, struct http_reply *reply, struct error *err)
{
	struct transfer transfer = { request, reply, thread_handle(), err };
	struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
	char detail[CURL_ERROR_SIZE] = "";
	long sent = 0;
	CURLcode code;

	http_reply_release(reply);
	for (size_t i = 0; headers && i < request->headers.len; i++)
		headers = curl_slist_append(headers, request->headers.items[i]);
	if (!headers)
		abort();
	configure(&transfer, headers, detail);
	code = curl_easy_perform(transfer.curl);
	curl_easy_getinfo(transfer.curl, CURLINFO_REQUEST_SIZE, &sent);
	curl_easy_reset(transfer.curl);
	curl_slist_free_all(headers);
	if (code == CURLE_OK)
		return 0;
	if (transfer.failed)
		return -1;
	return error_retry(err, sent ? ERR_NETWORK : ERR_UNREACHABLE, 1, "%s",
			   detail[0] ? detail : curl_easy_strerror(code));
}

const char *http_header(const struct http_reply *reply, const char *name)
{
	size_t len = strlen(name);

	for (size_t i = 0; i < reply->headers.len; i++) {
		const char *line = reply->headers.items[i];

		if (strncasecmp(line, name, len) == 0 && line[len] == ':')
			return line + len + 1 + strspn(line + len + 1, " \t");
	}
	return NULL;
}

void http_reply_release(struct http_reply *reply)
{
	list_release(&reply->headers);
	buf_release(&reply->body);
	reply->status = 0;
}
