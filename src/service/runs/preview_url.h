/*
 * A preview's host name starts with its run's id and a signature of that. A run that has a preview
 * ends when the service does, so the key is stored only if other replicas need it.
 */
#pragma once

#include "base/buf.h"

/* All zeros if no previews are served. */
struct preview_urls {
	char *key;
	char *scheme;    /* such as "https://" */
	char *authority; /* the preview domain, and perhaps a port */
};

/* `url` is http:// or https:// and an authority. A NULL `key` means a new one. */
void preview_urls_init(struct preview_urls *urls, const char *url, const char *key);

/* The caller frees it. */
char *preview_url_make(const struct preview_urls *urls, const char *run);

/* The run that a Host field leads to, which the caller frees; or NULL if we made no such URL. */
char *preview_url_run(const struct preview_urls *urls, const char *host);

void preview_urls_release(struct preview_urls *urls);
