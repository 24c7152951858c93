/* The image that containers are made of. */
#pragma once

#include "job/json.h"

/*
 * *image becomes the engine's description of it. One that is missing is pulled first, with progress
 * on standard error. The end of standard input then means "cancelled", and a failure "no_image".
 */
int image_provide(const char *socket, const char *name, json_t **image, struct error *err);
