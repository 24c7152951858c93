/* Keeps a check run on GitHub in step with a row of the checks table, and with its run. */
#pragma once

#include "engine/engine.h"
#include "store/checks.h"

#define CHECK_WORK "check"
#define CHECK_NAME "ranproof"

/* The notice of a check that has no run. `message` is plain text. */
json_t *check_notice(const char *conclusion, const char *title, const char *message);

/* Stores `check`, and the work of reporting it. Call inside a transaction. */
int check_start(struct engine *engine, const struct check *check, struct error *err);

/* The context is the engine. */
work_handler check_handle;
