#include "verify/shape.h"

#include <string.h>

#include "base/text.h"

#define HEX_IN_ANY_CASE HEX_DIGITS "ABCDEF"
#define MANY_DIGITS 4
#define LONG_WORD 8
#define UUID_GROUP 4

static size_t count_digits(const char *word, size_t len)
{
	size_t digits = 0;

	for (size_t i = 0; i < len; i++)
		digits += word[i] >= '0' && word[i] <= '9';
	return digits;
}

/* Such as "12ms" or "0.4 s". */
static bool is_duration(const char *word)
{
	static const char *const units[] = { "s", "ms", "us", "µs", "ns" };
	const char *unit = word + strspn(word, DIGITS);

	if (unit == word)
		return false;
	unit += *unit == ' ';
	for (size_t i = 0; i < COUNT(units); i++) {
		const char *rest = after_prefix(unit, units[i]);

		if (rest && !strspn(rest, ALPHANUMERIC))
			return true;
	}
	return false;
}

/* Variable words with only punctuation between them, as in "0.25" or a UUID, become one "*". */
static void add_star(struct buf *shape)
{
	size_t len = shape->len;

	if (len >= 2 && shape->data[len - 2] == '*' && strchr(".-:_", shape->data[len - 1]))
		buf_resize(shape, len - 1);
	else
		buf_putc(shape, '*');
}

/* Returns whether the word looks random. */
static bool add_word(struct buf *shape, const char *word, size_t len)
{
	size_t digits = count_digits(word, len);
	bool hex = len >= UUID_GROUP && strspn(word, HEX_IN_ANY_CASE) == len;

	if (!digits && !hex) {
		buf_add(shape, word, len);
		return false;
	}
	add_star(shape);
	return digits >= MANY_DIGITS || (len >= LONG_WORD && (hex || digits > 1)) ||
	       is_duration(word);
}

bool shape_of_name(const char *name, struct buf *shape)
{
	bool by_chance = false;

	for (size_t len; *name; name += len) {
		if (after_prefix(name, "/tmp/")) {
			len = strlen("/tmp/") + strspn(name + strlen("/tmp/"), ALPHANUMERIC "._-");
			buf_puts(shape, "/tmp/*");
			by_chance = true;
		} else if ((len = strspn(name, ALPHANUMERIC))) {
			by_chance |= add_word(shape, name, len);
		} else {
			len = 1;
			buf_putc(shape, *name);
		}
	}
	return by_chance;
}
