/* Durations and sizes, as people write and read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `duration_text(ms).text` can be an argument of printf. */
struct quantity {
	char text[32];
};

/* "30s", "1.5 minutes", "1h30m". A bare number is refused: it could be in any unit. */
bool parse_duration(const char *text, int64_t *ms);

/* "512M", "512 MiB", "1.5g". Units are powers of 1024, and a bare number is bytes. */
bool parse_size(const char *text, int64_t *bytes);

struct quantity duration_text(int64_t ms);
struct quantity size_text(int64_t bytes);
struct quantity number_text(int64_t number);
