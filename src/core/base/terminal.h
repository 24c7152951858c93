/* Output that was meant for a terminal. */
#pragma once

#include "base/buf.h"

/*
 * Adds the text without its escape sequences and control characters, keeping tabs and newlines. A
 * line that was redrawn after a carriage return keeps only its last form.
 */
void terminal_strip(struct buf *out, const char *text, size_t len);

/* The same, for text that is yet to be formatted. */
void terminal_vprintf(struct buf *out, const char *format, va_list args) PRINTF(2, 0);
