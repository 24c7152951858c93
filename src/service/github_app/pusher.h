/* A poll finds a new head, but not who put it there. The activity of its branch says that. */
#pragma once

#include "github_app/delivery_context.h"

/* As a webhook's `sender` and `before`. */
struct push {
	char *sender; /* NULL if it cannot be known */
	char *onto;   /* NULL if the pull request was opened at this commit */
};

#define auto_push auto_with(push_release)

/* The push that brought the commit in the scene's delivery, whether it was sent or polled. */
int push_find(const struct delivery_context *context, struct push *push, struct error *err);

void push_release(struct push *push);
