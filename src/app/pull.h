/* Decides what a stored `pull_request` or `merge_group` delivery runs. */
#pragma once

#include "engine/pool.h"
#include "job/json.h"

#define PULL_WORK "delivery"

/* A delivery's fields are flat: each key is a whole path into the payload. */
const char *field_text(const json_t *fields, const char *path);
int64_t field_number(const json_t *fields, const char *path);

/* Fails with "invalid_request" unless the fields say what pull_handle() needs. */
int pull_check_fields(const json_t *fields, struct error *err);

/* The context is the engine. */
work_handler pull_handle;
