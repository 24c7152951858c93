#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A full disk is the only failure of a system call that is worth a retry. */
#define FULL_DISK_RETRY_MS 1000

static void compose_error(struct error *err, struct code code, int64_t retry_ms, const char *cause,
			  const char *format, va_list args)
{
	struct error made = { .retry_ms = retry_ms };
	int saved = errno;
	size_t len;

	snprintf(made.code, sizeof(made.code), "%s", code.name);
	vsnprintf(made.message, sizeof(made.message), format, args);
	len = strlen(made.message);
	if (cause && len + 2 < sizeof(made.message)) {
		memcpy(made.message + len, ": ", 2);
		memcpy(made.message + len + 2, cause,
		       strnlen(cause, sizeof(made.message) - len - 3));
	}
	*err = made;
	errno = saved;
}

void error_fill(struct error *err, struct code code, int64_t retry_ms, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose_error(err, code, retry_ms, NULL, format, args);
	va_end(args);
}

void error_fill_errno(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose_error(err, ERR_SYSTEM, errno == ENOSPC || errno == EDQUOT ? FULL_DISK_RETRY_MS : 0,
		      strerror(errno), format, args);
	va_end(args);
}

void error_prefix(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose_error(err, code_from_text(err->code), err->retry_ms, err->message, format, args);
	va_end(args);
}

bool error_is(const struct error *err, struct code code)
{
	return code_is(err->code, code);
}
