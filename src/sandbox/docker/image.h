/* The image that containers are made of. */
#pragma once

#include "json/json.h"

/*
 * *image becomes Docker's description of the image. One that is missing is pulled first, with
 * progress on standard error. During a pull, the end of standard input is the error "cancelled",
 * and a failure is "no_image".
 */
int image_provide(const char *socket, const char *name, json_t **image, struct error *err);

/* Adds its variables, which say where its toolchain is. HOME is left out, as it is not ours. */
void image_environment(const json_t *image, struct list *env);

/* Fails if it declares a volume that would cover part of the workspace. */
int image_check_volumes(const json_t *image, struct error *err);
