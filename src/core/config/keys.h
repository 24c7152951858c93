/* The operator's secrets: which files hold them, and keeping those out of sandboxes. */
#pragma once

#include "config/config.h"

/* Hides `path`, which may be NULL, from every sandbox. */
void config_hide(struct config *config, const char *path);

/* Fills in `key_files`, and hides each. */
void config_list_keys(struct config *config);

bool url_may_hold_password(const char *url);
