/* Structured logs: one JSON object a line, on standard error. Safe from any thread. */
#pragma once

enum log_level {
	LOG_LEVEL_DEBUG,
	LOG_LEVEL_INFO,
	LOG_LEVEL_WARNING,
	LOG_LEVEL_ERROR,
	LOG_LEVEL_NONE,
};

/* After the message come pairs of a key and a string. A pair whose string is NULL is left out. */
#define log_debug(...) log_line(LOG_LEVEL_DEBUG, __VA_ARGS__, (char *)0)
#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__, (char *)0)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__, (char *)0)
#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__, (char *)0)

/* The level called `name`, or -1. */
int log_level_by_name(const char *name);

/* Call before starting threads. The default is LOG_LEVEL_INFO. */
void log_set_level(enum log_level level);

void log_line(enum log_level level, const char *message, ...) __attribute__((sentinel));
