#include "reports/json_span.h"

#include <jansson.h>
#include <string.h>

static const char *skip_space(const char *text)
{
	while (*text == ' ' || *text == '\t' || *text == '\n')
		text++;
	return text;
}

static const char *skip_string(const char *text)
{
	for (text++; *text != '"'; text++)
		if (!*text || (*text == '\\' && !*++text))
			return NULL;
	return text + 1;
}

static const char *skip_container(const char *text)
{
	size_t depth = 0;

	while (text && *text) {
		char byte = *text;

		text = byte == '"' ? skip_string(text) : text + 1;
		if (byte == '{' || byte == '[')
			depth++;
		else if ((byte == '}' || byte == ']') && --depth == 0)
			return text;
	}
	return NULL;
}

struct json_span json_span_at(const char *text)
{
	const char *end;

	text = skip_space(text);
	if (*text == '"')
		end = skip_string(text);
	else if (*text == '{' || *text == '[')
		end = skip_container(text);
	else
		end = text + strcspn(text, ",:{}[]\" \t\n");
	return end && end > text ? (struct json_span){ text, end } : (struct json_span){ 0 };
}

/* Moves to the next key or value within `outer`, which `separator` must come before. */
static bool step(struct json_span outer, struct json_span *inner, char separator)
{
	const char *text = inner->start ? skip_space(inner->end) : outer.start;

	if (inner->start && *text != separator)
		return false;
	*inner = json_span_at(text + 1);
	return inner->start && inner->end < outer.end;
}

void json_span_pick(struct json_span object, const char *const *keys, struct json_span *values,
		    size_t count)
{
	struct json_span at = { 0 };

	memset(values, 0, count * sizeof(*values));
	while (object.start && *object.start == '{' && step(object, &at, ',') && *at.start == '"') {
		const char *key = at.start + 1;
		size_t len = (size_t)(at.end - key) - 1;

		if (!step(object, &at, ':'))
			return;
		for (size_t i = 0; i < count; i++)
			if (*keys[i] == *key && strncmp(keys[i], key, len) == 0 && !keys[i][len])
				values[i] = at;
	}
}

bool json_span_next(struct json_span array, struct json_span *item)
{
	return array.start && *array.start == '[' && step(array, item, ',');
}

bool json_span_is(struct json_span value, const char *json)
{
	size_t len = strlen(json);

	return value.start && (size_t)(value.end - value.start) == len &&
	       memcmp(value.start, json, len) == 0;
}

void json_span_add_text(struct json_span value, struct buf *out)
{
	json_t *string = NULL;
	size_t len;

	if (!value.start || *value.start != '"')
		return;
	len = (size_t)(value.end - value.start);
	if (memchr(value.start, '\\', len))
		string = json_loadb(value.start, len, JSON_DECODE_ANY, NULL);
	/* A string that C or UTF-8 cannot hold keeps its escapes, and so stays unlike any other. */
	if (string)
		buf_puts(out, json_string_value(string));
	else
		buf_add(out, value.start + 1, len - 2);
	json_decref(string);
}
