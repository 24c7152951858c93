#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buf_reserve(struct buf *buf, size_t len)
{
	size_t needed = buf->len + len + 1;

	if (needed <= len)
		abort();
	if (needed > buf->size) {
		size_t grown = buf->size + buf->size / 2 + 64;

		buf->size = needed > grown ? needed : grown;
		buf->data = xrealloc(buf->data, buf->size);
		buf->data[buf->len] = '\0';
	}
	return buf->data + buf->len;
}

void buf_resize(struct buf *buf, size_t len)
{
	if (len == 0 && !buf->data)
		return;
	if (len >= buf->size)
		abort();
	buf->len = len;
	buf->data[len] = '\0';
}

void buf_add(struct buf *buf, const void *data, size_t len)
{
	if (len == 0)
		return;
	memcpy(buf_reserve(buf, len), data, len);
	buf_resize(buf, buf->len + len);
}

bool buf_add_capped(struct buf *buf, const void *data, size_t len, size_t max)
{
	if (buf->len > max || len > max - buf->len)
		return false;
	buf_add(buf, data, len);
	return true;
}

void buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, int byte)
{
	*buf_reserve(buf, 1) = (char)byte;
	buf_resize(buf, buf->len + 1);
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
	char *text;
	int len = vasprintf(&text, format, args);

	if (len < 0)
		abort();
	buf_add(buf, text, (size_t)len);
	free(text);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(buf, format, args);
	va_end(args);
}

void buf_consume(struct buf *buf, size_t len)
{
	if (len == 0)
		return;
	if (len > buf->len)
		abort();
	memmove(buf->data, buf->data + len, buf->len - len);
	buf_resize(buf, buf->len - len);
}

void buf_trim_end(struct buf *buf, const char *unwanted)
{
	while (buf->len && buf->data[buf->len - 1] && strchr(unwanted, buf->data[buf->len - 1]))
		buf_resize(buf, buf->len - 1);
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

char *buf_steal(struct buf *buf)
{
	char *text = buf->data ? buf->data : xstrdup("");

	*buf = (struct buf){ 0 };
	return text;
}

void buf_release(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

void buf_wipe(struct buf *buf)
{
	if (buf->data)
		explicit_bzero(buf->data, buf->size);
	buf_release(buf);
}
