/*
 * A growing run of bytes, always followed by a NUL that `len` does not count. All zeros is an
 * empty buffer. Add untrusted input with buf_add_capped().
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/mem.h"

struct buf {
	char *data; /* NULL until something is added; see buf_text() */
	size_t len;
	size_t size;
};

#define auto_buf auto_with(buf_release)

void buf_add(struct buf *buf, const void *data, size_t len);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, int byte);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF(2, 0);

/* Adds nothing and returns false if the buffer would grow past `max`. */
bool buf_add_capped(struct buf *buf, const void *data, size_t len, size_t max);

/* Returns room for `len` more bytes. Call buf_resize() after filling some of it. */
char *buf_reserve(struct buf *buf, size_t len);
void buf_resize(struct buf *buf, size_t len);

/* Removes the first `len` bytes. */
void buf_consume(struct buf *buf, size_t len);

/* Removes from the end every byte that is one of `unwanted`. */
void buf_trim_end(struct buf *buf, const char *unwanted);

/* The contents; never NULL. */
const char *buf_text(const struct buf *buf);

/* Hands the contents to the caller, and leaves the buffer empty. */
char *buf_steal(struct buf *buf);

void buf_release(struct buf *buf);

/* buf_release(), for a buffer that held a secret. */
void buf_wipe(struct buf *buf);
