#include "base/terminal.h"

#define ESCAPE '\033'

/* The position of the last byte of the sequence whose ESCAPE is at `at`. */
static size_t skip_escape(const char *text, size_t len, size_t at)
{
	size_t end = at + 1;

	if (end < len && text[end] == ']') {
		while (end < len && text[end] != '\a' && text[end] != '\n' && text[end] != ESCAPE)
			end++;
		return end - 1;
	}
	if (end < len && text[end] == '[')
		for (end++; end < len && text[end] >= '0' && text[end] <= '?';)
			end++;
	while (end < len && text[end] >= ' ' && text[end] <= '/')
		end++;
	return end < len && text[end] >= '0' && text[end] <= '~' ? end : end - 1;
}

void terminal_strip(struct buf *out, const char *text, size_t len)
{
	size_t line = out->len;
	bool redraw = false;

	for (size_t i = 0; i < len; i++) {
		unsigned char byte = (unsigned char)text[i];

		if (byte == ESCAPE)
			i = skip_escape(text, len, i);
		redraw |= byte == '\r';
		if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f)
			continue;
		if (redraw && byte != '\n')
			buf_resize(out, line);
		redraw = false;
		buf_putc(out, byte);
		if (byte == '\n')
			line = out->len;
	}
}

void terminal_vprintf(struct buf *out, const char *format, va_list args)
{
	auto_buf struct buf text = { 0 };

	buf_vprintf(&text, format, args);
	terminal_strip(out, text.data, text.len);
}
