/*
 * A check's notice is a JSON object: what there is to say about it apart from its run.
 *
 *   conclusion, title, message, button   for a check that has no run
 *   path, line                           a place to annotate with that message
 *   skipped                              tasks that `paths` left out
 *   tasks                                those that a command named
 *   reused                               that the run is an earlier, identical one
 *   suggestions                          for each fix's id: its `comment`, `path`, `line` and `url`
 */
#pragma once

#include "json/json.h"

#define BUTTON_APPROVE "approve"
#define BUTTON_RERUN "rerun"
#define BUTTON_CANCEL "cancel"
#define BUTTON_TRY "try"

/* `message` is plain text, and `button` may be NULL. */
json_t *check_details_new(const char *conclusion, const char *title, const char *message,
			  const char *button);

/* A check run's `actions`: that one button, or none for NULL. */
json_t *check_buttons(const char *button);
