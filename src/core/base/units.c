#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"

#define LARGEST ((double)((int64_t)1 << 48))

struct unit {
	const char *names;
	int64_t scale;
};

static const struct unit duration_units[] = {
	{ "ms msec millisecond milliseconds", 1 },
	{ "s sec secs second seconds", SECOND },
	{ "m min mins minute minutes", MINUTE },
	{ "h hr hrs hour hours", HOUR },
	{ "d day days", DAY },
	{ NULL },
};

static const struct unit size_units[] = {
	{ "b byte bytes", 1 },
	{ "k kb ki kib", (int64_t)1 << 10 },
	{ "m mb mi mib", (int64_t)1 << 20 },
	{ "g gb gi gib", (int64_t)1 << 30 },
	{ "t tb ti tib", (int64_t)1 << 40 },
	{ NULL },
};

static int64_t scale_of(const struct unit *units, const char *name, size_t len)
{
	for (; units->names; units++) {
		auto_list struct list names = { 0 };

		list_split(&names, units->names, " ");
		for (size_t i = 0; i < names.len; i++)
			if (strlen(names.items[i]) == len &&
			    strncasecmp(names.items[i], name, len) == 0)
				return units->scale;
	}
	return 0;
}

/* Reads a number and its unit, and adds them to *total. Returns what follows, or NULL. */
static const char *add_term(const char *text, const struct unit *units, double *total)
{
	double number = 0, place = 1;
	size_t len;
	int64_t scale;

	if (!strspn(text, DIGITS))
		return NULL;
	for (; *text >= '0' && *text <= '9'; text++)
		number = number * 10 + (*text - '0');
	if (*text == '.')
		for (text++; *text >= '0' && *text <= '9'; text++)
			number += (*text - '0') * (place /= 10);
	text += strspn(text, " ");
	len = strcspn(text, DIGITS " ");
	scale = scale_of(units, text, len);
	*total += number * (double)scale;
	return scale && *total <= LARGEST ? text + len + strspn(text + len, " ") : NULL;
}

bool parse_duration(const char *text, int64_t *ms)
{
	double total = 0.5;

	do
		text = add_term(text, duration_units, &total);
	while (text && *text);
	if (text)
		*ms = (int64_t)total;
	return text != NULL;
}

bool parse_size(const char *text, int64_t *bytes)
{
	double total = 0.5;

	if (parse_number(text, (int64_t)LARGEST, bytes))
		return true;
	if (!streq(add_term(text, size_units, &total), ""))
		return false;
	*bytes = (int64_t)total;
	return true;
}

struct quantity duration_text(int64_t ms)
{
	struct quantity out;
	int64_t large = ms < HOUR ? MINUTE : HOUR, rest = ms % large / (large / 60);
	const char *units = ms < HOUR ? "ms" : "hm";

	if (ms < SECOND)
		snprintf(out.text, sizeof(out.text), "%" PRId64 "ms", ms);
	else if (ms < MINUTE)
		snprintf(out.text, sizeof(out.text), "%gs", (double)(ms - ms % 100) / SECOND);
	else if (rest)
		snprintf(out.text, sizeof(out.text), "%d%c %d%c", (int)(ms / large), units[0],
			 (int)rest, units[1]);
	else
		snprintf(out.text, sizeof(out.text), "%d%c", (int)(ms / large), units[0]);
	return out;
}

struct quantity size_text(int64_t bytes)
{
	static const char *const names[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	struct quantity out;
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < COUNT(names); unit++)
		value /= 1024;
	snprintf(out.text, sizeof(out.text), "%.4g %s", value, names[unit]);
	return out;
}

struct quantity number_text(int64_t number)
{
	struct quantity out;

	snprintf(out.text, sizeof(out.text), "%" PRId64, number);
	return out;
}
