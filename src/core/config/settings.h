/* The settings of the operator's file, and their defaults. */
#pragma once

#include "config/config.h"
#include "config/schema.h"

#define SOCKET_SCHEME "unix://"

extern const struct setting operator_settings[];

void config_set_defaults(struct config *config);
