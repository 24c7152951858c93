#include "base/list.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"

static void list_adopt(struct list *list, char *text)
{
	size_t slots = list->len + 1;

	if (!list->items)
		list->items = xcalloc(1, sizeof(char *));
	*append(list->items, slots) = NULL;
	list->items[list->len++] = text;
}

void list_add(struct list *list, const char *text)
{
	list_adopt(list, xstrdup(text));
}

void list_addf(struct list *list, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	list_adopt(list, buf_steal(&text));
}

void list_add_all(struct list *list, const struct list *more)
{
	for (size_t i = 0; i < more->len; i++)
		list_add(list, more->items[i]);
}

void list_add_once(struct list *list, const char *text)
{
	if (!list_has(list, text))
		list_add(list, text);
}

void list_add_flagged(struct list *argv, const char *flag, const struct list *values)
{
	for (size_t i = 0; i < values->len; i++) {
		list_add(argv, flag);
		list_add(argv, values->items[i]);
	}
}

void list_split(struct list *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t len = strcspn(text, separators);

		list_adopt(list, xstrndup(text, len));
		text += len;
	}
}

bool list_has(const struct list *list, const char *text)
{
	for (size_t i = 0; i < list->len; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

char *list_join(const struct list *list, const char *separator)
{
	struct buf joined = { 0 };

	for (size_t i = 0; i < list->len; i++)
		buf_printf(&joined, "%s%s", i ? separator : "", list->items[i]);
	return buf_steal(&joined);
}

void list_release(struct list *list)
{
	for (size_t i = 0; i < list->len; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct list){ 0 };
}

char *pair_name(const char *pair)
{
	return xstrndup(pair, strcspn(pair, "="));
}

void pair_names(const struct list *pairs, struct list *names)
{
	for (size_t i = 0; i < pairs->len; i++) {
		auto_free char *name = pair_name(pairs->items[i]);

		list_add_once(names, name);
	}
}
