/* Damaged copies of a text, for a parser to read or refuse. */
#pragma once

#include "base/buf.h"

/* Tries the text cut short at each byte, and with each byte replaced by some that mean a lot. */
static inline void damage(const char *text, void (*check)(const struct buf *))
{
	static const char bytes[] = "\n\r \"\\/.-+@#<9";

	for (size_t at = 0; text[at]; at++) {
		auto_buf struct buf copy = { 0 };

		buf_add(&copy, text, at);
		check(&copy);
		buf_puts(&copy, text + at);
		for (size_t i = 0; i < sizeof(bytes); i++) {
			copy.data[at] = bytes[i];
			check(&copy);
		}
	}
}
