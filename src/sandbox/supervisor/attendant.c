#include "supervisor/attendant.h"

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
#include "supervisor/courier.h"
#include "supervisor/shift.h"
#include "wire/live.h"

/* Events wait this long for company, so that a short job takes one request. */
#define ATTENDANT_GATHERING 60

/* How long a service that has never answered can keep a finished job's runner. */
#define ATTENDANT_FIRST_PATIENCE (3 * SECOND)

enum attendance {
	ATTENDANCE_UNPROVEN, /* GitHub has yet to give a token */
	ATTENDANCE_UNKNOWN,  /* the service has yet to accept it */
	ATTENDANCE_KNOWN,
	ATTENDANCE_ALONE, /* the log will have to do */
};

struct attendant {
	const char *url;
	char *credential;
	enum attendance state;
	struct buf proof;
	int64_t patience;
	struct shift shift;

	struct courier talk; /* for everything but orders */
	char *taking;        /* the job that it is asking for, if it is not sending events */
	int64_t delivered;   /* how many events the service has */
	size_t delivered_len;
	int64_t gathers_until; /* 0 if none is waiting */

	struct courier orders;
	char *heard;   /* the latest order */
	char *offered; /* the id of a job to take next */
	bool leaving;
};

static void go_alone(struct attendant *self, int status, const struct buf *reply)
{
	auto_buf struct buf line = { 0 };

	buf_printf(&line, "ranproof is not live (%d); the result is in this log. ", status);
	cilog_quote(&line, "", reply->data, MIN(reply->len, 500));
	fputs(line.data, stderr);
	self->state = ATTENDANCE_ALONE;
}

static void post_about(struct attendant *self, const char *id, const char *action, const char *body,
		       size_t len)
{
	auto_free char *url = xasprintf("%s" LIVE_ROUTE "/jobs/%s/%s", self->url, id, action);

	courier_send(&self->talk, url, self->credential, body, len);
}

static void ask_for_proof(struct attendant *self)
{
	const char *url = getenv("ACTIONS_ID_TOKEN_REQUEST_URL");
	const char *bearer = getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN");
	auto_buf struct buf full = { 0 };

	if (!url || !bearer) {
		go_alone(self, 0, &full);
		return;
	}
	buf_printf(&full, "%s&audience=", url);
	for (const char *at = self->url; *at; at++)
		buf_printf(&full, "%%%02X", (unsigned char)*at);
	courier_send(&self->talk, full.data, bearer, NULL, 0);
}

/* The length of the whole events from `start`: `count` of them, or about `most` bytes. */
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

static void send_events(struct attendant *self)
{
	const struct buf *events = &self->shift.events;

	if (!self->gathers_until)
		self->gathers_until = monotonic_ms() + ATTENDANT_GATHERING;
	if (self->shift.phase != SHIFT_OVER && monotonic_ms() < self->gathers_until &&
	    events->len - self->delivered_len < LIVE_BATCH_BYTES)
		return;
	self->gathers_until = 0;
	post_about(self, self->shift.job.id, "events", events->data + self->delivered_len,
		   measure_events(events, self->delivered_len, INT64_MAX, LIVE_BATCH_BYTES));
}

static void start_talking(struct attendant *self)
{
	if (self->state == ATTENDANCE_UNPROVEN) {
		ask_for_proof(self);
	} else if (self->state == ATTENDANCE_UNKNOWN) {
		post_about(self, self->shift.job.id, "hello", self->proof.data, self->proof.len);
	} else if (self->delivered < self->shift.count) {
		send_events(self);
	} else if (self->shift.phase == SHIFT_OVER && (self->taking || self->offered)) {
		self->taking = self->taking ? self->taking : steal(self->offered);
		post_about(self, self->taking, "take", "", 0);
	} else if (self->shift.phase == SHIFT_OVER) {
		shift_prepare(&self->shift);
	}
}

/* Of a JSON object whose one member is a number. */
static bool read_only_number(const struct buf *reply, int64_t max, int64_t *number)
{
	const char *start = buf_text(reply) + strcspn(buf_text(reply), DIGITS);
	auto_free char *digits = xstrndup(start, strspn(start, DIGITS));

	return buf_text(reply)[0] == '{' && parse_number(digits, max, number);
}

static void rewind_events(struct attendant *self)
{
	self->delivered = 0;
	self->delivered_len = 0;
}

/* The service says how many it has. After a restart that may be fewer than before. */
static bool note_delivery(struct attendant *self)
{
	int64_t count;

	if (!read_only_number(&self->talk.reply, self->shift.count, &count))
		return false;
	if (count < self->delivered)
		rewind_events(self);
	self->delivered_len += measure_events(&self->shift.events, self->delivered_len,
					      count - self->delivered, SIZE_MAX);
	self->delivered = count;
	return true;
}

/* An offer that has been withdrawn is refused with 409. */
static bool take_job(struct attendant *self, int status)
{
	struct error err;

	if (status != 200)
		return status == 409;
	rewind_events(self);
	if (shift_begin(&self->shift, &self->talk.reply, &err) < 0) {
		self->shift.passed = false;
		return false;
	}
	if (streq(after_prefix(self->heard, LIVE_CANCEL), self->shift.job.id))
		shift_cancel(&self->shift);
	return true;
}

static bool heed_reply(struct attendant *self, int status)
{
	struct buf *reply = &self->talk.reply;

	if (self->taking)
		return take_job(self, status);
	if (self->state == ATTENDANCE_ALONE)
		return true;
	if (status != 200)
		return false;
	if (self->state == ATTENDANCE_KNOWN)
		return note_delivery(self);
	if (self->state == ATTENDANCE_UNKNOWN) {
		self->state = ATTENDANCE_KNOWN;
		return read_only_number(reply, HOUR, &self->patience);
	}
	self->state = ATTENDANCE_UNKNOWN;
	buf_add(&self->proof, reply->data, reply->len);
	return true;
}

static void finish_talking(struct attendant *self)
{
	int status = courier_receive(&self->talk);

	if (status && !heed_reply(self, status))
		go_alone(self, status, &self->talk.reply);
	if (status)
		free_pointer(&self->taking);
}

static void leave_soon(struct attendant *self)
{
	self->leaving = true;
	shift_cancel(&self->shift);
}

static void start_listening(struct attendant *self)
{
	auto_free char *url = xasprintf("%s" LIVE_ROUTE "/orders", self->url);

	courier_send(&self->orders, url, self->credential, self->heard, strlen(self->heard));
}

/* Whatever else answers in the service's place would answer at once, and for ever. */
static bool is_order(const char *text)
{
	return streq(text, LIVE_LEAVE) || after_prefix(text, LIVE_RUN) ||
	       after_prefix(text, LIVE_CANCEL);
}

static void finish_listening(struct attendant *self)
{
	int status = courier_receive(&self->orders);
	const char *id;

	if (!status)
		return;
	if (status != 200 || !is_order(buf_text(&self->orders.reply))) {
		go_alone(self, status, &self->orders.reply);
		return;
	}
	replace_string(&self->heard, buf_text(&self->orders.reply));
	if (streq(self->heard, LIVE_LEAVE))
		leave_soon(self);
	else if (streq(after_prefix(self->heard, LIVE_CANCEL), self->shift.job.id))
		shift_cancel(&self->shift);
	else if ((id = after_prefix(self->heard, LIVE_RUN)) && !streq(id, self->shift.job.id) &&
		 !streq(id, self->taking))
		replace_string(&self->offered, id);
}

static bool is_hopeless(const struct attendant *self, const struct courier *courier)
{
	return courier->failing_since && monotonic_ms() - courier->failing_since > self->patience;
}

static bool is_finished(const struct attendant *self)
{
	const struct shift *shift = &self->shift;

	if (shift->phase != SHIFT_OVER)
		return false;
	if (self->state == ATTENDANCE_ALONE || is_hopeless(self, &self->talk))
		return true;
	return self->delivered == shift->count &&
	       (self->leaving || shift->broken || is_hopeless(self, &self->orders));
}

/* How long until a courier has rested, or events have gathered, if they had not at `looked`. */
static int time_to_wait(const struct attendant *self, int64_t looked)
{
	const int64_t times[] = { self->talk.rests_until, self->orders.rests_until,
				  self->gathers_until };
	int64_t now = monotonic_ms(), wait = SECOND;

	for (size_t i = 0; i < COUNT(times); i++)
		if (times[i] >= looked)
			wait = MIN(wait, MAX(times[i] - now, 0));
	return (int)wait;
}

static void attend_once(struct attendant *self, int signals, int64_t looked)
{
	struct pollfd watched[] = {
		{ self->leaving ? -1 : signals, POLLIN, 0 },
		{ self->shift.phase == SHIFT_OVER ? -1 : self->shift.output, POLLIN, 0 },
		{ self->talk.output, POLLIN, 0 },
		{ self->orders.output, POLLIN, 0 },
	};

	poll(watched, COUNT(watched), time_to_wait(self, looked));
	if (watched[1].revents)
		shift_attend(&self->shift);
	if (watched[2].revents)
		finish_talking(self);
	if (watched[3].revents)
		finish_listening(self);
	if (watched[0].revents)
		leave_soon(self);
}

static void attendant_release(struct attendant *self)
{
	courier_release(&self->talk);
	courier_release(&self->orders);
	shift_release(&self->shift);
	buf_release(&self->proof);
	free(self->credential);
	free(self->heard);
	free(self->offered);
	free(self->taking);
}

int attendant_main(const char *url, char *const *command)
{
	auto_with(attendant_release) struct attendant self = {
		.url = url,
		.credential = random_hex(LIVE_CREDENTIAL_BYTES),
		.patience = ATTENDANT_FIRST_PATIENCE,
		.shift = { .input = -1, .output = -1 },
		.talk.output = -1,
		.orders.output = -1,
		.heard = xstrdup(""),
	};
	auto_close int signals = channel_catch_signals();
	auto_buf struct buf text = { 0 };
	struct error err;

	while (*command)
		list_add(&self.shift.command, *command++);
	if (read_all(STDIN_FILENO, &text, JOB_MAX_BYTES, &err) < 0 ||
	    shift_begin(&self.shift, &text, &err) < 0) {
		fprintf(stderr, "ranproof-supervisor: %s\n", err.message);
		return 1;
	}
	while (!is_finished(&self)) {
		int64_t looked = monotonic_ms();

		if (self.state != ATTENDANCE_ALONE && courier_is_ready(&self.talk))
			start_talking(&self);
		if (self.state == ATTENDANCE_KNOWN && !self.leaving &&
		    courier_is_ready(&self.orders))
			start_listening(&self);
		if (!is_finished(&self))
			attend_once(&self, signals, looked);
	}
	return !self.shift.passed;
}
