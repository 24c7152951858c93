/* The manual pages and shell completions, which the build makes from the table of topics. */
#pragma once

#include "base/buf.h"
#include "cli/topics.h"

/* The name of a topic's page, as "ranproof-token-create". The caller frees it. */
char *man_name(const struct topic *topic);

/* A NULL `topic` gives ranproof(1). */
void man_page(struct buf *out, const struct topic *topic);

void completion_bash(struct buf *out);
void completion_zsh(struct buf *out);
void completion_fish(struct buf *out);
