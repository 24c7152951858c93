#include "http/url.h"

#include <curl/curl.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

char *url_encode(const char *text, const char *keep)
{
	struct buf out = { 0 };

	for (; *text; text++) {
		if (strchr(ALPHANUMERIC "-._~", *text) || strchr(keep, *text))
			buf_putc(&out, *text);
		else
			buf_printf(&out, "%%%02X", (unsigned char)*text);
	}
	return buf_steal(&out);
}

/* libcurl does the parsing, so that what we check is what it will connect to. */
static char *url_part(const char *base, const char *reference, CURLUPart part, unsigned flags)
{
	CURLU *url = curl_url();
	char *text = NULL, *copy;

	if (url && curl_url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK &&
	    (!reference || curl_url_set(url, CURLUPART_URL, reference, 0) == CURLUE_OK))
		curl_url_get(url, part, &text, flags);
	copy = xstrdup(text);
	curl_free(text);
	curl_url_cleanup(url);
	return copy;
}

char *url_resolve(const char *base, const char *reference)
{
	return url_part(base, reference, CURLUPART_URL, 0);
}

char *url_host(const char *url)
{
	auto_free char *scheme = url_part(url, NULL, CURLUPART_SCHEME, 0),
		       *host = url_part(url, NULL, CURLUPART_HOST, 0);
	auto_free char *port = url_part(url, NULL, CURLUPART_PORT, CURLU_DEFAULT_PORT);

	return host && port && (streq(scheme, "http") || streq(scheme, "https"))
		       ? xasprintf("%s:%s", host, port)
		       : NULL;
}

bool url_same_origin(const char *a, const char *b)
{
	static const CURLUPart parts[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };

	for (size_t i = 0; i < COUNT(parts); i++) {
		auto_free char *of_a = url_part(a, NULL, parts[i], CURLU_DEFAULT_PORT);
		auto_free char *of_b = url_part(b, NULL, parts[i], CURLU_DEFAULT_PORT);

		if (!of_a || !of_b || strcasecmp(of_a, of_b) != 0)
			return false;
	}
	return true;
}
