#include "base/base64.h"

#include <stdint.h>
#include <string.h>

#include "base/text.h"

#define COMMON_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ" LOWERCASE DIGITS

static const char standard_digits[] = COMMON_DIGITS "+/";

static void encode_with(const char *digits, struct buf *out, const unsigned char *data, size_t len)
{
	uint32_t bits = 0;
	int held = 0;

	for (size_t i = 0; i < len; i++) {
		bits = bits << 8 | data[i];
		for (held += 8; held >= 6; held -= 6)
			buf_putc(out, digits[bits >> (held - 6) & 63]);
	}
	if (held)
		buf_putc(out, digits[bits << (6 - held) & 63]);
}

void base64_encode(struct buf *out, const void *data, size_t len)
{
	encode_with(standard_digits, out, data, len);
	buf_add(out, "==", (3 - len % 3) % 3);
}

void base64url_encode(struct buf *out, const void *data, size_t len)
{
	encode_with(COMMON_DIGITS "-_", out, data, len);
}

bool base64_decode(struct buf *out, const char *text)
{
	uint32_t bits = 0;
	int held = 0;

	for (; *text && *text != '='; text++) {
		const char *digit = strchr(standard_digits, *text);

		if (*text == '\n' || *text == '\r')
			continue;
		if (!digit)
			return false;
		bits = bits << 6 | (uint32_t)(digit - standard_digits);
		if ((held += 6) >= 8)
			buf_putc(out, (int)(bits >> (held -= 8) & 0xff));
	}
	return held < 6 && !text[strspn(text, "=\r\n")];
}

bool base64url_decode(struct buf *out, const char *text)
{
	auto_buf struct buf standard = { 0 };

	for (; *text; text++)
		buf_putc(&standard, *text == '-' ? '+' : *text == '_' ? '/' : *text);
	return base64_decode(out, buf_text(&standard));
}
