/* The web page, as the build embeds it. docs/reference/web.md describes it. */
#pragma once

struct web_file {
	const char *name, *type, *text;
};

/* NULL if there is none. */
const struct web_file *web_file_find(const char *name);
