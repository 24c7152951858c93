#include "providers/state_fields.h"

#include "base/clock.h"

/* Returns false if `value` is not of the field's type. */
static bool load_field(const struct state_field *field, const json_t *value, void *member)
{
	switch (field->type) {
	case STATE_FLAG:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value);
	case STATE_NUMBER:
		*(int64_t *)member = json_integer_value(value);
		return json_is_integer(value) && json_integer_value(value) >= 0;
	case STATE_TEXT:
		*(char **)member = xstrdup(json_string_value(value));
		return json_is_string(value);
	}
	return false;
}

int state_fields_load(const struct state_field *fields, const json_t *json, void *state,
		      struct error *err)
{
	if (!json_is_object(json))
		return error_set(err, ERR_STORE_DAMAGED, "the run's stored state is not an object");
	for (const struct state_field *field = fields; field->key; field++) {
		const json_t *value = json_object_get(json, field->key);

		if (value && !json_is_null(value) &&
		    !load_field(field, value, (char *)state + field->offset))
			return error_set(err, ERR_STORE_DAMAGED,
					 "the run's stored state has a bad '%s'", field->key);
	}
	return 0;
}

/* NULL if the member is to be left out. */
static json_t *field_value(const struct state_field *field, const void *member)
{
	switch (field->type) {
	case STATE_FLAG:
		return *(const bool *)member ? json_true() : NULL;
	case STATE_NUMBER:
		return *(const int64_t *)member ? json_integer(*(const int64_t *)member) : NULL;
	case STATE_TEXT:
		return *(char *const *)member ? json_from_text(*(char *const *)member) : NULL;
	}
	return NULL;
}

void state_fields_save(const struct state_field *fields, const void *state, json_t *json)
{
	for (const struct state_field *field = fields; field->key; field++) {
		json_t *value = field_value(field, (const char *)state + field->offset);

		if (value)
			json_put(json, field->key, value);
		else
			json_object_del(json, field->key);
	}
}

int64_t timer_elapsed(int64_t *started_ms)
{
	int64_t now = now_ms();

	if (!*started_ms)
		*started_ms = now;
	return now - *started_ms;
}
