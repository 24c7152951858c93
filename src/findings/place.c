#include "findings/place.h"

#include <limits.h>
#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "base/utf8.h"
#include "wire/job.h"

/* A name needs an extension that starts with a letter, or a time and an address would be places. */
static bool looks_like_file(const char *path, size_t len)
{
	const char *dot = memrchr(path, '.', len);

	return len < PATH_MAX && dot && dot + 1 < path + len && strspn(dot + 1, ALPHANUMERIC) &&
	       !strspn(dot + 1, DIGITS) && utf8_valid(path, len);
}

bool place_read(const char **text, struct place *place)
{
	const char *at = *text, *close = "";

	take_prefix(&at, "file://");
	*place = (struct place){ at, strcspn(at, ":( \t\n'\"") };
	at += place->len;
	if (take_prefix(&at, "("))
		close = ")";
	else if (take_prefix(&at, ":["))
		close = "]";
	else if (!take_prefix(&at, ":"))
		return false;
	if ((place->line = take_number(&at)) < 1 || !looks_like_file(place->path, place->len))
		return false;
	if (at[0] == (*close ? ',' : ':') && strspn(at + 1, DIGITS)) {
		at++;
		place->column = take_number(&at);
	}
	if (place->column < 0 || !take_prefix(&at, close))
		return false;
	*text = at;
	return true;
}

char *place_in_repository(const struct place *place, const char *dir)
{
	auto_free char *given = xstrndup(place->path, place->len);
	auto_free char *whole =
		given[0] == '/' ? xstrdup(given)
				: xasprintf(SANDBOX_WORKSPACE "/%s/%s", dir ? dir : ".", given);
	auto_list struct list names = { 0 };
	auto_buf struct buf path = { 0 };

	list_split(&names, whole, "/");
	for (size_t i = 0; i < names.len; i++) {
		const char *name = names.items[i], *parent = strrchr(buf_text(&path), '/');

		if (streq(name, "node_modules") || streq(name, "site-packages"))
			return NULL;
		if (streq(name, ".."))
			buf_resize(&path, parent ? (size_t)(parent - path.data) : 0);
		else if (!streq(name, "."))
			buf_printf(&path, "/%s", name);
	}
	return xstrdup(after_prefix(buf_text(&path), SANDBOX_WORKSPACE "/"));
}
