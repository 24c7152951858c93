#include "supervisor/warm_runner.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/io.h"
#include "base/text.h"
#include "supervisor/channel.h"
#include "supervisor/curl_request.h"
#include "supervisor/job_loop.h"
#include "wire/live.h"

/* Events are batched for this many milliseconds, so that a short job takes one request. */
#define WARM_RUNNER_BATCH_DELAY 60

/* How long to keep trying, once the job is over, to reach a service that has never answered. */
#define WARM_RUNNER_FIRST_TIMEOUT (3 * SECOND)

enum service_contact {
	CONTACT_NEEDS_TOKEN, /* GitHub has not yet given us an OIDC token */
	CONTACT_NEEDS_HELLO, /* the service has not yet accepted that token */
	CONTACT_ACCEPTED,
	CONTACT_GIVEN_UP, /* the service must read the events from the job's log */
};

struct warm_runner {
	const char *url;
	char *credential;
	enum service_contact state;
	struct buf oidc_token;
	int64_t timeout;
	struct job_loop loop;

	struct curl_request call; /* every request but those for orders */
	char *taking;             /* the id of the job that `call` asks for, if any */
	int64_t delivered;        /* how many events the service has */
	size_t delivered_len;
	int64_t batch_due; /* when to send the batch; 0 if no event is waiting */

	struct curl_request orders;
	char *last_order; /* the latest order */
	char *offered;    /* the id of a job to take next */
	bool leaving;
};

static void give_up_on_service(struct warm_runner *self, int status, const struct buf *reply)
{
	auto_buf struct buf line = { 0 };

	buf_printf(&line, "ranproof is not live (%d); the result is in this log. ", status);
	cilog_quote(&line, "", reply->data, MIN(reply->len, 500));
	fputs(line.data, stderr);
	self->state = CONTACT_GIVEN_UP;
}

static void post_for_job(struct warm_runner *self, const char *id, const char *action,
			 const char *body, size_t len)
{
	auto_free char *url = xasprintf("%s" LIVE_ROUTE "/jobs/%s/%s", self->url, id, action);

	curl_request_send(&self->call, url, self->credential, body, len);
}

static void request_oidc_token(struct warm_runner *self)
{
	const char *url = getenv("ACTIONS_ID_TOKEN_REQUEST_URL");
	const char *bearer = getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN");
	auto_buf struct buf full = { 0 };

	if (!url || !bearer) {
		give_up_on_service(self, 0, &full);
		return;
	}
	buf_printf(&full, "%s&audience=", url);
	for (const char *at = self->url; *at; at++)
		buf_printf(&full, "%%%02X", (unsigned char)*at);
	curl_request_send(&self->call, full.data, bearer, NULL, 0);
}

/*
 * Returns the length of the whole events from `start` on. It stops after `count` events, or once it
 * has reached `most` bytes.
 */
static size_t measure_events(const struct buf *events, size_t start, int64_t count, size_t most)
{
	struct error ignored;
	struct event event;
	size_t end = start;

	while (count-- > 0 && end < events->len && end - start < most)
		end += (size_t)event_decode(events->data + end, events->len - end, &event,
					    &ignored);
	return end - start;
}

static void send_events(struct warm_runner *self)
{
	const struct buf *events = &self->loop.events;

	if (!self->batch_due)
		self->batch_due = monotonic_ms() + WARM_RUNNER_BATCH_DELAY;
	if (self->loop.phase != JOB_LOOP_IDLE && monotonic_ms() < self->batch_due &&
	    events->len - self->delivered_len < LIVE_BATCH_BYTES)
		return;
	self->batch_due = 0;
	post_for_job(self, self->loop.job.id, "events", events->data + self->delivered_len,
		     measure_events(events, self->delivered_len, INT64_MAX, LIVE_BATCH_BYTES));
}

static void start_call(struct warm_runner *self)
{
	if (self->state == CONTACT_NEEDS_TOKEN) {
		request_oidc_token(self);
	} else if (self->state == CONTACT_NEEDS_HELLO) {
		post_for_job(self, self->loop.job.id, "hello", self->oidc_token.data,
			     self->oidc_token.len);
	} else if (self->delivered < self->loop.count) {
		send_events(self);
	} else if (self->loop.phase == JOB_LOOP_IDLE && (self->taking || self->offered)) {
		self->taking = self->taking ? self->taking : steal(self->offered);
		post_for_job(self, self->taking, "take", "", 0);
	} else if (self->loop.phase == JOB_LOOP_IDLE) {
		job_loop_prepare(&self->loop);
	}
}

/* Reads the value from a JSON object whose only member is a number. */
static bool read_only_number(const struct buf *reply, int64_t max, int64_t *number)
{
	const char *start = buf_text(reply) + strcspn(buf_text(reply), DIGITS);
	auto_free char *digits = xstrndup(start, strspn(start, DIGITS));

	return buf_text(reply)[0] == '{' && parse_number(digits, max, number);
}

static void rewind_events(struct warm_runner *self)
{
	self->delivered = 0;
	self->delivered_len = 0;
}

/* The reply says how many events the service has. After a restart that may be fewer than before. */
static bool record_delivery(struct warm_runner *self)
{
	int64_t count;

	if (!read_only_number(&self->call.reply, self->loop.count, &count))
		return false;
	if (count < self->delivered)
		rewind_events(self);
	self->delivered_len += measure_events(&self->loop.events, self->delivered_len,
					      count - self->delivered, SIZE_MAX);
	self->delivered = count;
	return true;
}

/* Starts the job in the reply. 409 is no failure: it means that the offer was withdrawn. */
static bool take_job(struct warm_runner *self, int status)
{
	struct error err;

	if (status != 200)
		return status == 409;
	rewind_events(self);
	if (job_loop_start(&self->loop, &self->call.reply, &err) < 0) {
		self->loop.passed = false;
		return false;
	}
	if (streq(after_prefix(self->last_order, LIVE_CANCEL), self->loop.job.id))
		job_loop_cancel(&self->loop);
	return true;
}

static bool handle_reply(struct warm_runner *self, int status)
{
	struct buf *reply = &self->call.reply;

	if (self->taking)
		return take_job(self, status);
	if (self->state == CONTACT_GIVEN_UP)
		return true;
	if (status != 200)
		return false;
	if (self->state == CONTACT_ACCEPTED)
		return record_delivery(self);
	if (self->state == CONTACT_NEEDS_HELLO) {
		self->state = CONTACT_ACCEPTED;
		return read_only_number(reply, HOUR, &self->timeout);
	}
	self->state = CONTACT_NEEDS_HELLO;
	buf_add(&self->oidc_token, reply->data, reply->len);
	return true;
}

static void finish_call(struct warm_runner *self)
{
	int status = curl_request_receive(&self->call);

	if (status && !handle_reply(self, status))
		give_up_on_service(self, status, &self->call.reply);
	if (status)
		free_pointer(&self->taking);
}

static void leave_soon(struct warm_runner *self)
{
	self->leaving = true;
	job_loop_cancel(&self->loop);
}

static void request_order(struct warm_runner *self)
{
	auto_free char *url = xasprintf("%s" LIVE_ROUTE "/orders", self->url);

	curl_request_send(&self->orders, url, self->credential, self->last_order,
			  strlen(self->last_order));
}

/*
 * Any other reply comes from something that is not the service, such as a proxy's error page. That
 * would answer every request at once, so asking again would be a busy loop.
 */
static bool is_order(const char *text)
{
	return streq(text, LIVE_LEAVE) || after_prefix(text, LIVE_RUN) ||
	       after_prefix(text, LIVE_CANCEL);
}

static void receive_order(struct warm_runner *self)
{
	int status = curl_request_receive(&self->orders);
	const char *id;

	if (!status)
		return;
	if (status != 200 || !is_order(buf_text(&self->orders.reply))) {
		give_up_on_service(self, status, &self->orders.reply);
		return;
	}
	replace_string(&self->last_order, buf_text(&self->orders.reply));
	if (streq(self->last_order, LIVE_LEAVE))
		leave_soon(self);
	else if (streq(after_prefix(self->last_order, LIVE_CANCEL), self->loop.job.id))
		job_loop_cancel(&self->loop);
	else if ((id = after_prefix(self->last_order, LIVE_RUN)) && !streq(id, self->loop.job.id) &&
		 !streq(id, self->taking))
		replace_string(&self->offered, id);
}

static bool has_failed_too_long(const struct warm_runner *self, const struct curl_request *request)
{
	return request->failing_since && monotonic_ms() - request->failing_since > self->timeout;
}

static bool is_finished(const struct warm_runner *self)
{
	const struct job_loop *loop = &self->loop;

	if (loop->phase != JOB_LOOP_IDLE)
		return false;
	if (self->state == CONTACT_GIVEN_UP || has_failed_too_long(self, &self->call))
		return true;
	return self->delivered == loop->count &&
	       (self->leaving || loop->broken || has_failed_too_long(self, &self->orders));
}

/*
 * Returns the milliseconds until the next retry or batch is due, and at most a second. A time
 * before `checked_at` is ignored, since the caller has already acted on it.
 */
static int time_to_wait(const struct warm_runner *self, int64_t checked_at)
{
	const int64_t times[] = { self->call.retry_at, self->orders.retry_at, self->batch_due };
	int64_t now = monotonic_ms(), wait = SECOND;

	for (size_t i = 0; i < COUNT(times); i++)
		if (times[i] >= checked_at)
			wait = MIN(wait, MAX(times[i] - now, 0));
	return (int)wait;
}

static void poll_once(struct warm_runner *self, int signals, int64_t checked_at)
{
	struct pollfd watched[] = {
		{ self->leaving ? -1 : signals, POLLIN, 0 },
		{ self->loop.phase == JOB_LOOP_IDLE ? -1 : self->loop.output, POLLIN, 0 },
		{ self->call.output, POLLIN, 0 },
		{ self->orders.output, POLLIN, 0 },
	};

	poll(watched, COUNT(watched), time_to_wait(self, checked_at));
	if (watched[1].revents)
		job_loop_read(&self->loop);
	if (watched[2].revents)
		finish_call(self);
	if (watched[3].revents)
		receive_order(self);
	if (watched[0].revents)
		leave_soon(self);
}

static void warm_runner_release(struct warm_runner *self)
{
	curl_request_release(&self->call);
	curl_request_release(&self->orders);
	job_loop_release(&self->loop);
	buf_release(&self->oidc_token);
	free(self->credential);
	free(self->last_order);
	free(self->offered);
	free(self->taking);
}

int warm_runner_main(const char *url, char *const *command)
{
	auto_with(warm_runner_release) struct warm_runner self = {
		.url = url,
		.credential = random_hex(LIVE_CREDENTIAL_BYTES),
		.timeout = WARM_RUNNER_FIRST_TIMEOUT,
		.loop = { .input = -1, .output = -1 },
		.call.output = -1,
		.orders.output = -1,
		.last_order = xstrdup(""),
	};
	auto_close int signals = channel_catch_signals();
	auto_buf struct buf text = { 0 };
	struct error err;

	while (*command)
		list_add(&self.loop.command, *command++);
	if (read_all(STDIN_FILENO, &text, JOB_MAX_BYTES, &err) < 0 ||
	    job_loop_start(&self.loop, &text, &err) < 0) {
		fprintf(stderr, "ranproof-supervisor: %s\n", err.message);
		return 1;
	}
	while (!is_finished(&self)) {
		int64_t checked_at = monotonic_ms();

		if (self.state != CONTACT_GIVEN_UP && curl_request_is_ready(&self.call))
			start_call(&self);
		if (self.state == CONTACT_ACCEPTED && !self.leaving &&
		    curl_request_is_ready(&self.orders))
			request_order(&self);
		if (!is_finished(&self))
			poll_once(&self, signals, checked_at);
	}
	return !self.loop.passed;
}
