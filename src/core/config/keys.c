#include "config/keys.h"

#include <string.h>

#include "base/io.h"
#include "base/percent.h"
#include "base/text.h"
#include "base/utf8.h"

#define LARGEST_SECRET (64 << 10)

void config_hide(struct config *config, const char *path)
{
	auto_free char *real = path ? realpath(path, NULL) : NULL;

	if (real)
		list_add(&config->sandbox.hidden, real);
	else if (path && path[0] == '/')
		list_add(&config->sandbox.hidden, path); /* it may be created later */
}

/* A password can stand before an "@" or among the parameters, whose names can be encoded. */
bool url_may_hold_password(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *authority = scheme_end ? scheme_end + strlen("://") : url,
		   *at = strrchr(authority, '@');

	return (at && memchr(authority, ':', (size_t)(at - authority))) ||
	       strcasestr(url, "password") || strchr(url, '%');
}

static void add_key_file(struct config *config, const char *path)
{
	if (path)
		list_add(&config->key_files, path);
	config_hide(config, path);
}

/*
 * libpq looks for such a file under `parameter` in the URL, in `variable`, and in the home folder.
 * Only HOME can name that here, as a static program cannot safely ask for the account's entry.
 */
static void add_database_key(struct config *config, const char *parameter, const char *variable,
			     const char *usual)
{
	const char *home = getenv("HOME");
	auto_free char *at_home = home ? xasprintf("%s/%s", home, usual) : NULL;

	for (const char *at = strchr(config->database_url, '?'); at; at = strchr(at + 1, '&')) {
		const char *value = after_prefix(at + 1, parameter);
		auto_buf struct buf path = { 0 };

		if (value && percent_decode(&path, value, strcspn(value, "&"), false))
			add_key_file(config, buf_text(&path));
	}
	add_key_file(config, getenv(variable));
	add_key_file(config, at_home);
}

void config_list_keys(struct config *config)
{
	add_key_file(config, config->e2b.api_key_file);
	add_key_file(config, config->runners.identity_file);
	add_key_file(config, config->agent.api_key_file);
	add_key_file(config, config->callbacks.secret_file);
	add_key_file(config, config->github.private_key_file);
	add_key_file(config, config->github.webhook_secret_file);
	if (!config->database_url)
		return;
	add_database_key(config, "passfile=", "PGPASSFILE", ".pgpass");
	add_database_key(config, "sslkey=", "PGSSLKEY", ".postgresql/postgresql.key");
	add_database_key(config, "servicefile=", "PGSERVICEFILE", ".pg_service.conf");
}

int config_read_secret(const char *setting, const char *path, struct buf *secret, struct error *err)
{
	if (read_file(path, secret, LARGEST_SECRET, err) < 0)
		return error_wrap(err, "cannot read %s", setting);
	if (after_prefix(buf_text(secret), UTF8_BOM))
		buf_consume(secret, strlen(UTF8_BOM));
	while (secret->len && strchr("\r\n", secret->data[secret->len - 1]))
		buf_resize(secret, secret->len - 1);
	if (secret->len == 0)
		return error_set(err, ERR_INVALID_CONFIG, "%s ('%s') is empty", setting, path);
	return 0;
}
