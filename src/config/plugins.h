/* The `plugins` of the operator's configuration: names of providers, and their command lines. */
#pragma once

#include "config/document.h"

/* For SETTING_CUSTOM. `member` is a struct list, which gets NAME=WORD for each word of each. */
int plugins_read(struct document *document, yaml_node_t *node, void *member, struct error *err);
