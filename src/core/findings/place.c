#include "findings/place.h"

#include <ctype.h>
#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "findings/line_kind.h"

static const struct notation {
	const char *before; /* the line's number */
	char between;       /* that and the column's */
	const char *after;
} notations[] = {
	{ ":", ':', "" },     { "(", ',', ")" },    { ":[", ',', "]" },  { "\", line ", 0, "" },
	{ ", line ", 0, "" }, { ": line ", 0, "" }, { " line ", 0, "" }, { ": ", 0, "" },
};

static bool read_numbers(const char *at, const struct notation *notation, struct place *place)
{
	if (*at != *notation->before || !take_prefix(&at, notation->before) ||
	    (place->line = take_number(&at)) < 1)
		return false;
	place->column = 0;
	if (*at && *at == notation->between && isdigit((unsigned char)at[1])) {
		at++;
		place->column = take_number(&at);
	}
	if (place->column < 0 || !take_prefix(&at, notation->after) || isalnum((unsigned char)*at))
		return false;
	place->rest = at;
	/* "x: 3" is more often a value than dash's "x: 3: message". */
	return !streq(notation->before, ": ") || after_prefix(at, ": ");
}

bool place_find(const char *text, struct place *place)
{
	/* Of the last name: one without a letter is a time or an address. */
	bool has_letter = false;

	place->start = text;
	for (const char *at = text; *at; at++) {
		unsigned char byte = (unsigned char)*at;

		if (isalnum(byte) || byte >= 0x80) {
			has_letter |= !isdigit(byte);
			continue;
		}
		for (size_t i = 0; has_letter && i < COUNT(notations); i++) {
			if (read_numbers(at, &notations[i], place)) {
				place->path_end = at;
				return true;
			}
		}
		if (byte == ' ' || byte == '\t' || byte == ':' || byte == '/')
			has_letter = false;
		if (byte == ':' && at[1] == ' ')
			place->start = at + 2;
	}
	return false;
}

bool place_is_bare(const char *line)
{
	const char *text = skip_blanks(line), *name;
	struct place place;

	if (!place_find(text, &place) || place.start != text || *place.path_end != ':' ||
	    !memchr(text, '.', (size_t)(place.path_end - text)))
		return false;
	name = after_prefix(place.rest, ": ");
	if (name && made_of(name, ALPHANUMERIC))
		return FITS(name, "*Error", "*Exception", "Failed");
	return !*place.rest || FITS(place.rest, ":", ": in *", ")");
}
