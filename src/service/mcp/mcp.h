/* The Model Context Protocol, in its 2026-07-28 revision and those with a handshake. Stateless. */
#pragma once

#include "mcp/tools.h"

#define MCP_PARSE_ERROR (-32700)
#define MCP_INVALID_REQUEST (-32600)
#define MCP_NO_SUCH_METHOD (-32601)
#define MCP_INTERNAL_ERROR (-32603)

/* What HTTP says about a message. Any may be NULL. */
struct mcp_headers {
	const char *version, *method, *name;
};

/*
 * The error to answer a message with before looking at what it asks, or NULL. `headers` is NULL
 * unless it came over HTTP, where such an error takes a 4xx status.
 */
json_t *mcp_refusal(const json_t *message, const struct mcp_headers *headers);

/* Those that a message would need over HTTP; all NULL if it needs none. */
struct mcp_headers mcp_headers_for(const json_t *message);

/* Notifications, and responses, get no answer. */
bool mcp_expects_answer(const json_t *message);

/* Answers a request that was not refused. May block. */
json_t *mcp_answer(const struct caller *caller, const json_t *message);

/* An error in answer to `message`, which may be NULL. */
json_t *mcp_error(const json_t *message, int code, const char *text);
