#include "supervisor/courier.h"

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

#define COURIER_CURL                                                                               \
	"curl -q --silent --globoff --connect-timeout 10 --max-time 60 --header @/dev/fd/3 "       \
	"--write-out %{http_code}"
#define COURIER_STATUS_DIGITS 3
#define COURIER_LEAST_REST 50
#define COURIER_MOST_REST SECOND

static void note_failure(struct courier *courier)
{
	int64_t now = monotonic_ms();

	courier->failing_since = courier->failing_since ? courier->failing_since : now;
	courier->rests_until = now + MIN(COURIER_LEAST_REST + (now - courier->failing_since) / 4,
					 COURIER_MOST_REST);
}

bool courier_is_ready(const struct courier *courier)
{
	return courier->output < 0 && monotonic_ms() >= courier->rests_until;
}

void courier_send(struct courier *courier, const char *url, const char *bearer, const char *body,
		  size_t len)
{
	auto_free char *text = xasprintf("Authorization: Bearer %s\nExpect:\n"
					 "Content-Type: application/octet-stream\n",
					 bearer);
	struct error ignored;
	auto_close int input = make_memory_file(body ? body : "", len, &ignored);
	auto_close int headers = make_memory_file(text, strlen(text), &ignored);
	auto_list struct list argv = { 0 };

	list_split(&argv, body ? COURIER_CURL " --data-binary @- --url" : COURIER_CURL " --url",
		   " ");
	list_add(&argv, url);
	buf_resize(&courier->reply, 0);
	courier->pid = input < 0 || headers < 0
			       ? -1
			       : child_start(argv.items, input, headers, &courier->output);
	if (courier->pid < 0)
		note_failure(courier);
}

int courier_receive(struct courier *courier)
{
	struct buf *reply = &courier->reply;
	int64_t status = 0;

	if (child_read(courier->output, reply) && reply->len < 2 * JOB_MAX_BYTES)
		return 0;
	close_fd(&courier->output);
	if (child_wait(&courier->pid) && reply->len >= COURIER_STATUS_DIGITS &&
	    parse_number(reply->data + reply->len - COURIER_STATUS_DIGITS, 999, &status))
		buf_resize(reply, reply->len - COURIER_STATUS_DIGITS);
	if (status == 0 || status == 408 || status == 429 || status >= 500) {
		note_failure(courier);
		return 0;
	}
	courier->failing_since = 0;
	return (int)status;
}

void courier_release(struct courier *courier)
{
	if (courier->pid > 0)
		kill(courier->pid, SIGKILL);
	child_wait(&courier->pid);
	close_fd(&courier->output);
	buf_release(&courier->reply);
}
