/* The settings in a structure, as JSON that could be read back as the file. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "config/schema.h"

struct unit {
	int64_t scale;
	const char *name;
};

/* In the largest unit that loses nothing. `units` ends with a scale of 1. */
static json_t *show_quantity(int64_t amount, const struct unit *units)
{
	while (amount % units->scale)
		units++;
	return amount ? json_sprintf("%" PRId64 "%s", amount / units->scale, units->name)
		      : json_null();
}

static json_t *show_pairs(const struct list *pairs)
{
	json_t *json = json_object();

	for (size_t i = 0; i < pairs->len; i++) {
		const char *pair = pairs->items[i];
		auto_free char *name = pair_name(pair);

		json_put_text(json, name, pair + strlen(name) + (pair[strlen(name)] == '='));
	}
	return json;
}

static json_t *show_setting(const struct setting *setting, const void *member)
{
	static const struct unit times[] = {
		{ DAY, "d" }, { HOUR, "h" }, { MINUTE, "m" }, { SECOND, "s" }, { 1, "ms" },
	};
	static const struct unit sizes[] = {
		{ 1 << 30, "GiB" },
		{ 1 << 20, "MiB" },
		{ 1 << 10, "KiB" },
		{ 1, "B" },
	};
	const int64_t *number = member;

	switch (setting->type) {
	case SETTING_TEXT:
	case SETTING_PATH:
		return json_from_text(*(char *const *)member);
	case SETTING_FLAG:
		return json_boolean(*(const bool *)member);
	case SETTING_COUNT:
		/* PROJECT_ALL_HISTORY is negative, and is written as 0. */
		return json_integer(*number > 0 ? *number : 0);
	case SETTING_NUMBER:
		return *number ? json_integer(*number) : json_null();
	case SETTING_DURATION:
		return show_quantity(*number, times);
	case SETTING_SIZE:
		return show_quantity(*number, sizes);
	case SETTING_LIST:
		return json_from_list(member);
	case SETTING_PAIRS:
		return show_pairs(member);
	case SETTING_GROUP:
		return schema_show(setting->members, member);
	default:
		return setting->show(member);
	}
}

json_t *schema_show(const struct setting *settings, const void *base)
{
	json_t *json = json_object();

	for (const struct setting *setting = settings; setting->key; setting++)
		json_put(json, setting->key,
			 show_setting(setting, (const char *)base + setting->offset));
	return json;
}
