/* The `plugins` of the operator's configuration: names of providers, and their command lines. */
#pragma once

#include "config/schema.h"

/* For SETTING_CUSTOM. `member` is a struct list, which gets NAME=WORD for each word of each. */
int plugins_read(struct document *document, yaml_node_t *node, void *member, struct error *err);

json_t *plugins_show(const void *member);
