#include "findings/excerpt.h"

#include "base/terminal.h"
#include "base/utf8.h"

void excerpt_add(struct buf *excerpt, const struct buf *stream)
{
	auto_buf struct buf plain = { 0 }, valid = { 0 };
	size_t start = 0;

	terminal_strip(&plain, stream->data, stream->len);
	utf8_repair(&valid, plain.data, plain.len);
	if (!valid.len)
		return;
	if (valid.data[valid.len - 1] != '\n')
		buf_putc(&valid, '\n');
	if (valid.len > EXCERPT_MAX_STREAM)
		start = valid.len - EXCERPT_MAX_STREAM;
	start += utf8_whole_start(valid.data + start, valid.len - start);
	buf_add(excerpt, valid.data + start, valid.len - start);
}
