/* URLs and percent-encoding. The caller frees each result. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* Encodes all but letters, digits, "-._~" and the characters in `keep`. */
char *url_encode(const char *text, const char *keep);

/* `reference` as seen from `base`, or NULL if either is malformed. */
char *url_resolve(const char *base, const char *reference);

/* HOST:PORT, or NULL unless it is an http or https URL. */
char *url_host(const char *url);

/* Whether the scheme, host and port are the same. */
bool url_same_origin(const char *a, const char *b);
