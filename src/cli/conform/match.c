#include "conform/match.h"

#include <regex.h>
#include <string.h>

#define MAX_SHOWN 100

/* The caller frees it. It is plain ASCII, whatever the provider sent. */
static char *show(const json_t *json)
{
	auto_free char *text = json_dumps(json, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

	if (!text)
		return xstrdup("nothing");
	return xasprintf("%.*s%s", MAX_SHOWN, text, strlen(text) > MAX_SHOWN ? "..." : "");
}

static bool text_fits(const json_t *expected, const json_t *actual)
{
	size_t max = (size_t)json_number_at(expected, "$max_bytes");
	regex_t pattern;
	bool found;

	if (!json_is_string(actual) || (max && json_string_length(actual) > max) ||
	    regcomp(&pattern, json_text_at(expected, "$matches"), REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	found = regexec(&pattern, json_string_value(actual), 0, NULL, 0) == 0;
	regfree(&pattern);
	return found;
}

static int differ(const char *path, const json_t *expected, const json_t *actual, struct error *err)
{
	auto_free char *wanted = show(expected), *found = show(actual);

	return error_set(err, ERR_MISMATCH, "%s is %s, not %s", path, found, wanted);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than our own cases */
static int match_at(const char *path, const json_t *expected, const json_t *actual,
		    struct error *err)
{
	json_t *members = (json_t *)expected, *value;
	const char *key;
	size_t i;

	if (json_at(expected, "$matches"))
		return text_fits(expected, actual) ? 0 : differ(path, expected, actual, err);
	if (!json_is_object(expected) && !json_is_array(expected))
		return json_equal(expected, actual) ? 0 : differ(path, expected, actual, err);
	if (json_array_size(expected) != json_array_size(actual))
		return differ(path, expected, actual, err);
	json_array_foreach(members, i, value) {
		auto_free char *inner = xasprintf("%s[%zu]", path, i);

		if (match_at(inner, value, json_array_get(actual, i), err) < 0)
			return -1;
	}
	json_object_foreach(members, key, value) {
		auto_free char *inner = xasprintf("%s%s%s", path, path[0] ? "." : "", key);

		if (match_at(inner, value, json_object_get(actual, key), err) < 0)
			return -1;
	}
	return 0;
}

int match(const json_t *expected, const json_t *actual, struct error *err)
{
	return match_at("", expected, actual, err);
}
