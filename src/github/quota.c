#include "github/quota.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"

struct allowance {
	int64_t installation;
	int64_t blocked_until;
	int64_t remaining, renewed_at; /* requests, as GitHub last said */
	int strikes;                   /* limits met in a row that did not say how long to wait */
	int64_t *writes;               /* when each of the last hour's was made, oldest first */
	size_t write_count;
};

void quota_init(struct quota *quota, const struct limits *limits)
{
	*quota = (struct quota){ PTHREAD_MUTEX_INITIALIZER, limits->writes_per_minute,
				 limits->writes_per_hour };
}

static struct allowance *allowance_of(struct quota *quota, int64_t installation)
{
	struct allowance *allowance;

	for (size_t i = 0; i < quota->count; i++)
		if (quota->allowances[i].installation == installation)
			return &quota->allowances[i];
	allowance = append(quota->allowances, quota->count);
	allowance->installation = installation;
	return allowance;
}

/* When the next write may be made, if at most `most` fit in any `window`. */
static int64_t next_write(const struct allowance *allowance, int64_t most, int64_t window)
{
	size_t count = allowance->write_count;

	return count < (size_t)most ? 0 : allowance->writes[count - (size_t)most] + window;
}

static void count_write(struct allowance *allowance, int64_t now)
{
	size_t old = 0;

	while (old < allowance->write_count && allowance->writes[old] <= now - HOUR)
		old++;
	allowance->write_count -= old;
	if (old)
		memmove(allowance->writes, allowance->writes + old,
			allowance->write_count * sizeof(int64_t));
	*append(allowance->writes, allowance->write_count) = now;
}

static int wait_for(const char *limit, int64_t ms, struct error *err)
{
	return error_retry(err, "github_rate_limited", ms, "%s is used up for the next %s", limit,
			   duration_text(ms).text);
}

int quota_take(struct quota *quota, int64_t installation, bool write, int64_t now,
	       struct error *err)
{
	LOCK(&quota->lock);
	struct allowance *allowance = allowance_of(quota, installation);
	int64_t by_minute = next_write(allowance, quota->writes_per_minute, MINUTE);
	int64_t by_hour = next_write(allowance, quota->writes_per_hour, HOUR);

	if (allowance->blocked_until > now)
		return wait_for("GitHub's rate limit", allowance->blocked_until - now, err);
	if (write && by_hour > now)
		return wait_for("limits.writes_per_hour", by_hour - now, err);
	if (write && by_minute > now)
		return wait_for("limits.writes_per_minute", by_minute - now, err);
	if (write)
		count_write(allowance, now);
	return 0;
}

bool quota_is_ample(struct quota *quota, int64_t installation, int64_t now)
{
	LOCK(&quota->lock);

	return next_write(allowance_of(quota, installation), (quota->writes_per_hour + 1) / 2,
			  HOUR) <= now;
}

static int64_t number_header(const struct http_reply *reply, const char *name)
{
	const char *text = http_header(reply, name);
	int64_t number;

	return text && parse_number(text, (int64_t)1 << 40, &number) ? number : -1;
}

/* The reset time is by GitHub's clock, so it is measured from the reply's own date. */
static int64_t until_reset(const struct http_reply *reply, int64_t now)
{
	const char *date = http_header(reply, "date");
	struct tm parts = { 0 };

	if (date && strptime(date, "%a, %d %b %Y %H:%M:%S", &parts))
		now = timegm(&parts) * SECOND;
	return number_header(reply, "x-ratelimit-reset") * SECOND - now;
}

static enum reply_kind kind_of(const struct http_reply *reply)
{
	return reply->status >= 500   ? REPLY_FAILED
	       : reply->status >= 400 ? REPLY_REFUSED
				      : REPLY_OK;
}

int quota_note(struct quota *quota, int64_t installation, const struct http_reply *reply,
	       int64_t now, struct error *err)
{
	LOCK(&quota->lock);
	struct allowance *allowance = allowance_of(quota, installation);
	int64_t wait = number_header(reply, "retry-after") * SECOND;
	int64_t remaining = number_header(reply, "x-ratelimit-remaining");
	bool spent = remaining == 0;
	bool limited = reply->status == 429 ||
		       (reply->status == 403 &&
			(wait >= 0 || spent || strcasestr(buf_text(&reply->body), "rate limit")));

	quota->replies[limited ? REPLY_LIMITED : kind_of(reply)]++;
	if (remaining >= 0) {
		allowance->remaining = remaining;
		allowance->renewed_at = now + until_reset(reply, now);
	}
	if (!limited) {
		allowance->strikes = 0;
		return 0;
	}
	if (wait < 0 && spent)
		wait = until_reset(reply, now);
	else if (wait < 0)
		wait = MINUTE << (allowance->strikes < 6 ? allowance->strikes++ : 6);
	wait = wait < SECOND ? SECOND : wait > HOUR ? HOUR : wait;
	allowance->blocked_until = now + wait;
	return wait_for("GitHub's rate limit", wait, err);
}

struct quota_figures quota_figures(struct quota *quota, int64_t now)
{
	LOCK(&quota->lock);
	struct quota_figures figures = { .least_requests = -1,
					 .least_writes = quota->writes_per_hour };

	memcpy(figures.replies, quota->replies, sizeof(figures.replies));
	for (size_t i = 0; i < quota->count; i++) {
		const struct allowance *each = &quota->allowances[i];
		int64_t writes = quota->writes_per_hour;

		for (size_t j = 0; j < each->write_count; j++)
			writes -= each->writes[j] > now - HOUR;
		if (writes < figures.least_writes)
			figures.least_writes = writes;
		if (each->renewed_at > now &&
		    (figures.least_requests < 0 || each->remaining < figures.least_requests))
			figures.least_requests = each->remaining;
		figures.blocked += each->blocked_until > now;
	}
	return figures;
}

void quota_release(struct quota *quota)
{
	for (size_t i = 0; i < quota->count; i++)
		free(quota->allowances[i].writes);
	free(quota->allowances);
	*quota = (struct quota){ 0 };
}
