#include "supervisor/curl_request.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "supervisor/child.h"
#include "wire/job.h"

#define CURL_COMMAND                                                                               \
	"curl -q --silent --globoff --connect-timeout 10 --max-time 60 --header @/dev/fd/3 "       \
	"--write-out %{http_code}"
#define CURL_STATUS_DIGITS 3
#define CURL_MIN_RETRY_DELAY 50
#define CURL_MAX_RETRY_DELAY SECOND

static void schedule_retry(struct curl_request *request)
{
	int64_t now = monotonic_ms();

	request->failing_since = request->failing_since ? request->failing_since : now;
	request->retry_at = now + MIN(CURL_MIN_RETRY_DELAY + (now - request->failing_since) / 4,
				      CURL_MAX_RETRY_DELAY);
}

bool curl_request_is_ready(const struct curl_request *request)
{
	return request->output < 0 && monotonic_ms() >= request->retry_at;
}

void curl_request_send(struct curl_request *request, const char *url, const char *bearer,
		       const char *body, size_t len)
{
	auto_free char *text = xasprintf("Authorization: Bearer %s\nExpect:\n"
					 "Content-Type: application/octet-stream\n",
					 bearer);
	struct error ignored;
	auto_close int input = make_memory_file(body ? body : "", len, &ignored);
	auto_close int headers = make_memory_file(text, strlen(text), &ignored);
	auto_list struct list argv = { 0 };

	list_split(&argv, body ? CURL_COMMAND " --data-binary @- --url" : CURL_COMMAND " --url",
		   " ");
	list_add(&argv, url);
	buf_resize(&request->reply, 0);
	request->pid = input < 0 || headers < 0
			       ? -1
			       : child_start(argv.items, input, headers, &request->output);
	if (request->pid < 0)
		schedule_retry(request);
}

int curl_request_receive(struct curl_request *request)
{
	struct buf *reply = &request->reply;
	int64_t status = 0;

	if (child_read(request->output, reply) && reply->len < 2 * JOB_MAX_BYTES)
		return 0;
	close_fd(&request->output);
	if (child_wait(&request->pid) && reply->len >= CURL_STATUS_DIGITS &&
	    parse_number(reply->data + reply->len - CURL_STATUS_DIGITS, 999, &status))
		buf_resize(reply, reply->len - CURL_STATUS_DIGITS);
	if (status == 0 || status == 408 || status == 429 || status >= 500) {
		schedule_retry(request);
		return 0;
	}
	request->failing_since = 0;
	return (int)status;
}

void curl_request_release(struct curl_request *request)
{
	if (request->pid > 0)
		kill(request->pid, SIGKILL);
	child_wait(&request->pid);
	close_fd(&request->output);
	buf_release(&request->reply);
}
