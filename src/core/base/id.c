#include "base/id.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/text.h"

#define TIME_DIGITS 12
#define RANDOM_BYTES 8

char *random_hex(size_t bytes)
{
	unsigned char random[256];
	struct buf hex = { 0 };

	/* Reads of up to 256 bytes are never short, and never interrupted. */
	if (bytes > sizeof(random) || getrandom(random, bytes, 0) != (ssize_t)bytes)
		abort();
	for (size_t i = 0; i < bytes; i++)
		buf_printf(&hex, "%02x", random[i]);
	explicit_bzero(random, bytes);
	return buf_steal(&hex);
}

char *id_new(const char *prefix)
{
	auto_free char *random = random_hex(RANDOM_BYTES);

	return xasprintf("%s%0*" PRIx64 "%s", prefix, TIME_DIGITS, now_ms(), random);
}

int64_t id_time(const char *id, const char *prefix)
{
	const char *hex = after_prefix(id, prefix);
	int64_t ms = 0;

	if (!hex || !made_of(hex, HEX_DIGITS) || strlen(hex) != TIME_DIGITS + 2 * RANDOM_BYTES)
		return -1;
	for (int i = 0; i < TIME_DIGITS; i++)
		ms = ms * 16 + hex_value(hex[i]);
	return ms;
}
