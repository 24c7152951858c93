#include "base/clock.h"

#include <stdio.h>
#include <time.h>

static int64_t read_clock(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

int64_t now_ms(void)
{
	return read_clock(CLOCK_REALTIME);
}

int64_t monotonic_ms(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

char *format_timestamp(int64_t ms, char text[TIMESTAMP_SIZE])
{
	time_t seconds = ms / SECOND;
	struct tm parts;
	size_t len =
		strftime(text, TIMESTAMP_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));

	snprintf(text + len, TIMESTAMP_SIZE - len, ".%03dZ", (int)(ms % SECOND));
	return text;
}

int64_t parse_timestamp(const char *text)
{
	struct tm parts = { 0 };

	if (!text || !strptime(text, "%Y-%m-%dT%H:%M:%S", &parts))
		return 0;
	return timegm(&parts) * SECOND;
}
