/* The forms that names from outside must have before they go into a URL, a path or a script. */
#pragma once

#include <stdbool.h>

/* Each is false for NULL. */
bool is_repo_name(const char *text); /* OWNER/NAME */
bool is_ref_name(const char *text);
bool is_commit_id(const char *text);
bool is_task_name(const char *text);
bool is_assignment(const char *text);    /* NAME=VALUE */
bool is_relative_path(const char *text); /* one that cannot climb out of where it starts */
