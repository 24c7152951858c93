/* The files of the web page. */
#include <string.h>

#include "api/routes.h"
#include "web/files.h"

/* With Trusted Types and no policy, a browser refuses to turn any string into markup or code. */
#define POLICY                                                                                     \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "        \
	"require-trusted-types-for 'script'; trusted-types 'none'"

int get_page(struct exchange *exchange, struct error *err)
{
	const char *name = exchange->params.len ? exchange->params.items[0] : "index.html";
	const struct web_file *file = web_file_find(name);
	struct MHD_Response *response;

	if (!file)
		return error_set(err, ERR_NOT_FOUND, "the page has no such file");
	response = MHD_create_response_from_buffer(strlen(file->text), (void *)file->text,
						   MHD_RESPMEM_PERSISTENT);
	MHD_add_response_header(response, "Content-Security-Policy", POLICY);
	MHD_add_response_header(response, "Cross-Origin-Opener-Policy", "same-origin");
	MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
	MHD_add_response_header(response, "Origin-Agent-Cluster", "?1");
	MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
	return reply_with(exchange, 200, file->type, response);
}
