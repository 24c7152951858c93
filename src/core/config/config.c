#include "config/config.h"

#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "config/keys.h"
#include "config/repository.h"
#include "config/settings.h"

char *config_find_file(void)
{
	auto_free char *dir = config_user_dir("XDG_CONFIG_HOME", ".config");
	const char *dirs[] = { dir, "/etc/ranproof" }, *named = getenv("RANPROOF_CONFIG");

	if (named && named[0])
		return xstrdup(named);
	for (size_t i = 0; i < 2 * COUNT(dirs); i++) {
		auto_free char *path =
			dirs[i / 2] ? xasprintf("%s/config.%s", dirs[i / 2], i % 2 ? "yaml" : "yml")
				    : NULL;

		if (path && access(path, R_OK) == 0)
			return steal(path);
	}
	return NULL;
}

static int read_config(const char *path, struct config *config, struct error *err)
{
	auto_document struct document document = { 0 };
	auto_buf struct buf text = { 0 };

	if (read_file(path, &text, DEFAULT_YAML_SIZE, err) < 0)
		return error_wrap(err, "cannot read the configuration");
	if (document_load(&document, path, &text, err) < 0)
		return -1;
	return schema_read(&document, document_root(&document), "", operator_settings, config, err);
}

static void trim_slashes(char *url)
{
	for (size_t len = url ? strlen(url) : 0; len && url[len - 1] == '/'; len--)
		url[len - 1] = '\0';
}

/* The Docker driver needs libcurl, so it is a process of its own, and runs as plug-ins do. */
static int add_docker(const struct docker_config *docker, struct list *plugins, struct error *err)
{
	auto_free char *program = NULL;

	if (find_sibling("ranproof-service", &program, err) < 0)
		return -1;
	list_addf(plugins, "docker=%s", program);
	list_add(plugins, "docker=docker");
	list_addf(plugins, "docker=--socket=%s", after_prefix(docker->host, SOCKET_SCHEME));
	list_addf(plugins, "docker=--image=%s", docker->image);
	if (docker->runtime)
		list_addf(plugins, "docker=--runtime=%s", docker->runtime);
	return 0;
}

/* Whether nobody else can read what is sent to this URL, which may be NULL. */
static bool is_safe_for_secrets(const char *url)
{
	return url && (after_prefix(url, "https://") || after_prefix(url, "http://127.0.0.1:"));
}

/* Checks the rules that involve more than one setting. */
static int check_across_settings(const struct config *config, struct error *err)
{
	if (!config->github.app_id != !config->github.private_key_file)
		return error_set(
			err, ERR_INVALID_CONFIG,
			"'github.app_id' and 'github.private_key_file' go together; set both");
	/* This is checked here, since the schema's message would quote the URL and its password. */
	if (config->database_url && !after_prefix(config->database_url, "postgresql://") &&
	    !after_prefix(config->database_url, "postgres://"))
		return error_set(err, ERR_INVALID_CONFIG,
				 "'database_url' must start with postgresql://");
	if (config->actions.live && !is_safe_for_secrets(config->public_url))
		return error_set(
			err, ERR_INVALID_CONFIG,
			"'actions.live' needs a 'public_url' that starts with https://, for runners to call");
	if (config->runners.addresses.len && !config->runners.identity_file)
		return error_set(
			err, ERR_INVALID_CONFIG,
			"'runners.addresses' needs 'runners.identity_file', which `ranproof certify` makes");
	return 0;
}

int config_load(const char *file, struct config *config, struct error *err)
{
	auto_free char *path = file ? xstrdup(file) : config_find_file();
	struct sandbox_config *sandbox = &config->sandbox;

	config_set_defaults(config);
	if (path && read_config(path, config, err) < 0)
		return -1;
	if (config->database_url && url_may_hold_password(config->database_url))
		list_add(&config->key_files, path);
	if (schema_read_environment("RANPROOF", operator_settings, config, err) < 0 ||
	    check_across_settings(config, err) < 0)
		return -1;
	if (config->docker.image && add_docker(&config->docker, &sandbox->plugins, err) < 0)
		return -1;
	trim_slashes(config->public_url);
	trim_slashes(config->github.api_url);
	trim_slashes(config->github.oidc_issuer);
	trim_slashes(config->e2b.api_url);
	trim_slashes(config->e2b.sandbox_url);
	config_hide(config, path);
	config_hide(config, config->data_dir);
	config_list_keys(config);
	if (sandbox->tool_cache) {
		list_add(&sandbox->toolchains, sandbox->tool_cache);
		list_addf(&sandbox->env, "RUNNER_TOOL_CACHE=%s", sandbox->tool_cache);
	}
	return 0;
}

json_t *config_show(const struct config *config)
{
	json_t *json = schema_show(operator_settings, config);

	if (config->database_url && url_may_hold_password(config->database_url))
		json_put_text(json, "database_url", "postgresql://(hidden)");
	return json;
}

void config_release(struct config *config)
{
	schema_release(operator_settings, config);
	list_release(&config->key_files);
	list_release(&config->sandbox.hidden);
	list_release(&config->sandbox.plugins);
	buf_release(&config->e2b.dir);
	project_release(&config->project);
	*config = (struct config){ 0 };
}
