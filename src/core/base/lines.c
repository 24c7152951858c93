#include "base/lines.h"

#include <string.h>

#include "base/text.h"

void lines_split(struct list *lines, const char *text)
{
	while (*text) {
		size_t len = strcspn(text, "\n");
		auto_free char *line = xstrndup(text, len);

		list_add(lines, line);
		text += len + (text[len] == '\n');
	}
}

void lines_join(struct buf *text, const struct list *lines)
{
	for (size_t i = 0; i < lines->len; i++)
		buf_printf(text, "%s\n", lines->items[i]);
}

void lines_drop_returns(struct list *lines)
{
	for (size_t i = 0; i < lines->len; i++)
		if (ends_with(lines->items[i], "\r"))
			lines->items[i][strlen(lines->items[i]) - 1] = '\0';
}

int take_number(const char **text)
{
	size_t len = strspn(*text, DIGITS);
	int number = 0;

	if (len == 0 || len > 9)
		return -1;
	while (len--)
		number = number * 10 + *(*text)++ - '0';
	return number;
}

bool take_prefix(const char **text, const char *prefix)
{
	const char *rest = after_prefix(*text, prefix);

	if (rest)
		*text = rest;
	return rest != NULL;
}
