/* What the operator's file may say, and what holds where it is silent. */
#pragma once

#include "config/config.h"
#include "config/schema.h"

#define SOCKET_SCHEME "unix://"

extern const struct setting operator_settings[];

void config_set_defaults(struct config *config);
