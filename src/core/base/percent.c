#include "base/percent.h"

#include "base/text.h"

bool percent_decode(struct buf *out, const char *text, size_t len, bool form)
{
	for (size_t i = 0; i < len; i++) {
		int byte = form && text[i] == '+' ? ' ' : (unsigned char)text[i];

		if (byte == '%') {
			if (len - i < 3 || hex_value(text[i + 1]) < 0 || hex_value(text[i + 2]) < 0)
				return false;
			byte = hex_value(text[i + 1]) * 16 + hex_value(text[i + 2]);
			i += 2;
		}
		if (byte == 0)
			return false;
		buf_putc(out, byte);
	}
	return true;
}
