#include "preview/filter.h"

#include <string.h>
#include <strings.h>

#include "runs/access.h"

void filter_request(const struct head *head, struct buf *out)
{
	buf_printf(out, "%s\r\n", head->first);
	for (size_t i = 0; i < head->fields.len; i++) {
		const char *field = head->fields.items[i];

		if (!access_mentions_token(field) && !field_value(field, "proxy-authorization"))
			buf_printf(out, "%s\r\n", field);
	}
	buf_puts(out, "\r\n");
}

/* A cookie with a Domain could be sent to every other preview. */
static void add_cookie(const char *field, struct buf *out)
{
	auto_list struct list parts = { 0 };

	list_split(&parts, field, ";");
	buf_puts(out, parts.items[0]);
	for (size_t i = 1; i < parts.len; i++) {
		const char *attribute = parts.items[i] + strspn(parts.items[i], " \t");

		if (strncasecmp(attribute, "domain", strlen("domain")) != 0)
			buf_printf(out, "; %s", attribute);
	}
	buf_puts(out, "\r\n");
}

void filter_response(const struct head *head, struct buf *out)
{
	buf_printf(out, "%s\r\n", head->first);
	for (size_t i = 0; i < head->fields.len; i++) {
		const char *field = head->fields.items[i];

		if (field_value(field, "set-cookie"))
			add_cookie(field, out);
		else if (!field_value(field, "referrer-policy"))
			buf_printf(out, "%s\r\n", field);
	}
	buf_puts(out, "Referrer-Policy: same-origin\r\n\r\n");
}
