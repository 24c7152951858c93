#include "fuzz.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	/* With no room to spare, so that the sanitizer sees a read past the NUL. */
	auto_buf struct buf input = { xcalloc(len + 1, 1), len, len + 1 };

	memcpy(input.data, data, len);
	fuzz(&input);
	return 0;
}

void broken(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

bool same_bytes(const struct buf *a, const struct buf *b)
{
	return a->len == b->len && memcmp(buf_text(a), buf_text(b), a->len) == 0;
}

size_t piece_size(const struct buf *input)
{
	return 1 + input->len % 23;
}

void add_with_returns(struct buf *out, const struct buf *text)
{
	for (size_t i = 0; i < text->len; i++) {
		if (text->data[i] == '\n')
			buf_putc(out, '\r');
		buf_putc(out, text->data[i]);
	}
}
