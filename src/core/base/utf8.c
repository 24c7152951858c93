#include "base/utf8.h"

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* How long a character that starts with `lead` is, or 0 if none does. */
static size_t sequence_length(unsigned char lead)
{
	if (lead < 0x80)
		return 1;
	if (lead < 0xc2 || lead > 0xf4)
		return 0;
	return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

/* How many bytes are, or could begin, one character. At least 1. */
static size_t scan_character(const char *data, size_t len, bool *valid)
{
	unsigned char lead = (unsigned char)data[0];
	/* These bounds on the second byte rule out overlong forms, surrogates and U+110000. */
	unsigned char low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	unsigned char high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
	size_t needed = sequence_length(lead), taken = 1;

	while (taken < needed && taken < len && (unsigned char)data[taken] >= low &&
	       (unsigned char)data[taken] <= high) {
		taken++;
		low = 0x80;
		high = 0xbf;
	}
	*valid = taken == needed;
	return taken;
}

void utf8_repair(struct buf *out, const char *data, size_t len)
{
	size_t copied = 0;

	for (size_t at = 0, taken; at < len; at += taken) {
		bool valid;

		taken = scan_character(data + at, len - at, &valid);
		if (!valid) {
			buf_add(out, data + copied, at - copied);
			buf_puts(out, "\xef\xbf\xbd");
			copied = at + taken;
		}
	}
	if (copied < len)
		buf_add(out, data + copied, len - copied);
}

bool utf8_valid(const char *data, size_t len)
{
	bool valid = true;

	for (size_t at = 0; valid && at < len;)
		at += scan_character(data + at, len - at, &valid);
	return valid;
}

size_t utf8_whole_end(const char *data, size_t len)
{
	for (size_t back = 1; back <= 3 && back <= len; back++)
		if (!is_continuation(data[len - back]))
			return sequence_length((unsigned char)data[len - back]) > back ? len - back
										       : len;
	return len;
}

size_t utf8_whole_start(const char *data, size_t len)
{
	size_t skipped = 0;

	while (skipped < 3 && skipped < len && is_continuation(data[skipped]))
		skipped++;
	return skipped;
}
