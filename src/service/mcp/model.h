/* The operator's model, behind any endpoint that speaks OpenAI's chat completions. */
#pragma once

#include "config/config.h"
#include "json/json.h"

/* `tools` is as from tools_list(). *message has a `role`, `content`, and any `tool_calls`. */
int model_ask(const struct agent_config *config, const struct buf *key, json_t *messages,
	      const json_t *tools, json_t **message, struct error *err);
