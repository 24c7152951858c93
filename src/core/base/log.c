#include "base/log.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/utf8.h"

static const char *const level_names[] = { "debug", "info", "warning", "error", "none" };
static enum log_level least_level = LOG_LEVEL_INFO;

int log_level_by_name(const char *name)
{
	return name_index(name, level_names, COUNT(level_names));
}

void log_set_level(enum log_level level)
{
	least_level = level;
}

/* Values may be untrusted, so every control character is escaped. */
static void put_pair(struct buf *line, const char *key, const char *value)
{
	auto_buf struct buf text = { 0 };

	utf8_repair(&text, value, strlen(value));
	buf_printf(line, "%c\"%s\":\"", line->len ? ',' : '{', key);
	for (size_t i = 0; i < text.len; i++) {
		unsigned char byte = (unsigned char)text.data[i];

		if (byte == '"' || byte == '\\')
			buf_printf(line, "\\%c", byte);
		else if (byte < ' ' || byte == 0x7f)
			buf_printf(line, "\\u%04x", byte);
		else
			buf_putc(line, byte);
	}
	buf_putc(line, '"');
}

void log_line(enum log_level level, const char *message, ...)
{
	auto_buf struct buf line = { 0 };
	char timestamp[TIMESTAMP_SIZE];
	struct error ignored;
	const char *key;
	va_list args;

	if (level < least_level)
		return;
	put_pair(&line, "time", format_timestamp(now_ms(), timestamp));
	put_pair(&line, "level", level_names[level]);
	put_pair(&line, "message", message);
	va_start(args, message);
	while ((key = va_arg(args, const char *))) {
		const char *value = va_arg(args, const char *);

		if (value)
			put_pair(&line, key, value);
	}
	va_end(args);
	buf_puts(&line, "}\n");
	write_all(STDERR_FILENO, line.data, line.len, &ignored);
}
