/* MCP over Streamable HTTP: one message for each POST, answered in JSON. */
#include "mcp/mcp.h"
#include "api/routes.h"
#include "http/url.h"

/* Only a browser sends an Origin, and pages on other sites must not be able to call tools. */
static int check_origin(const struct exchange *exchange, struct error *err)
{
	const char *origin = exchange_header(exchange, "origin"),
		   *ours = exchange->server->service->config->public_url;

	if (!origin || url_same_origin(origin, exchange->server->url) ||
	    (ours && url_same_origin(origin, ours)))
		return 0;
	return error_set(err, ERR_FORBIDDEN, "that Origin is not this service's");
}

int serve_mcp(struct exchange *exchange, struct error *err)
{
	struct mcp_headers headers = { exchange_header(exchange, "mcp-protocol-version"),
				       exchange_header(exchange, "mcp-method"),
				       exchange_header(exchange, "mcp-name") };
	struct caller caller = { exchange->server->service, &exchange->token };
	auto_json json_t *message = NULL;
	json_t *refusal;

	if (check_origin(exchange, err) < 0)
		return -1;
	if (json_parse_request(&exchange->body, &message, err) < 0)
		return reply_json(exchange, 400, mcp_error(NULL, MCP_PARSE_ERROR, err->message));
	if ((refusal = mcp_refusal(message, &headers)))
		return reply_json(exchange,
				  json_number_at(refusal, "error.code") == MCP_NO_SUCH_METHOD ? 404
											      : 400,
				  refusal);
	if (!mcp_expects_answer(message))
		return reply_text(exchange, 202, "text/plain", "", 0);
	return reply_json(exchange, 200, mcp_answer(&caller, message));
}
