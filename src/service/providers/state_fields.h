/*
 * Converts between a provider's own structure and the JSON object that is stored with a run. A
 * member that is zero, false or NULL is absent from the JSON.
 */
#pragma once

#include "json/json.h"

struct state_field {
	const char *key; /* NULL ends a table */
	enum {
		STATE_FLAG,   /* bool */
		STATE_NUMBER, /* int64_t, not negative */
		STATE_TEXT    /* char *, which the structure owns */
	} type;
	size_t offset;
};

/* Fills in members that are zero. Fails with "store_damaged" for a value of the wrong type. */
int state_fields_load(const struct state_field *fields, const json_t *json, void *state,
		      struct error *err);

/* Leaves the other members of `json` alone, since a later release may have written them. */
void state_fields_save(const struct state_field *fields, const void *state, json_t *json);

/* The time since *started_ms. If that is 0, this starts the timer by setting it to the present. */
int64_t timer_elapsed(int64_t *started_ms);
