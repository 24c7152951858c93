#include "runner/settings.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

#define DEFAULT_POOL 2
#define DEFAULT_PLUGIN_TIMEOUT (5 * MINUTE)
#define DEFAULT_RETENTION (30 * DAY)
#define MAX_POOL 256

static bool store_setting(struct runner_settings *settings, const char *name, const char *value)
{
	struct sandbox_options *sandbox = &settings->sandbox;

	if (streq(name, "--listen-fd"))
		return parse_number(value, INT_MAX, &settings->listen_fd);
	if (streq(name, "--client-uid"))
		return parse_number(value, UINT32_MAX - 1, &settings->client_uid);
	if (streq(name, "--pool"))
		return parse_number(value, MAX_POOL, &settings->pool);
	if (streq(name, "--retention"))
		return parse_duration(value, &settings->retention);
	if (streq(name, "--plugin-timeout"))
		return parse_duration(value, &sandbox->plugin_timeout);
	if (streq(name, "--log-level"))
		return (settings->log_level = log_level_by_name(value)) >= 0;
	if (streq(name, "--socket"))
		settings->socket_path = value;
	else if (streq(name, "--state-dir"))
		replace_string(&sandbox->state_dir, value);
	else if (streq(name, "--toolchain"))
		list_add(&sandbox->toolchains, value);
	else if (streq(name, "--hide"))
		list_add(&sandbox->hidden, value);
	else if (streq(name, "--path"))
		list_add(&sandbox->path, value);
	else if (streq(name, "--env") && value[0] != '=' && strchr(value, '='))
		list_add(&sandbox->env, value);
	else if (streq(name, "--plugin") && value[0] != '=' && strchr(value, '='))
		list_add(&sandbox->plugins, value);
	else
		return false;
	return true;
}

int runner_settings_parse(int argc, char **argv, struct runner_settings *settings,
			  struct error *err)
{
	*settings = (struct runner_settings){ .listen_fd = -1,
					      .client_uid = geteuid(),
					      .pool = DEFAULT_POOL,
					      .retention = DEFAULT_RETENTION,
					      .sandbox.plugin_timeout = DEFAULT_PLUGIN_TIMEOUT,
					      .log_level = LOG_LEVEL_INFO };
	for (int i = 1; i < argc; i++) {
		const char *name = argv[i];

		if (streq(name, "--lifeline"))
			settings->lifeline = true;
		else if (streq(name, "--allow-rlimits"))
			settings->sandbox.allow_rlimits = true;
		else if (++i == argc || !argv[i][0] || !store_setting(settings, name, argv[i]))
			return error_set(err, ERR_USAGE, "'%s' is unknown, or lacks a valid value",
					 name);
	}
	if (!settings->socket_path == (settings->listen_fd < 0))
		return error_set(err, ERR_USAGE, "give either --socket or --listen-fd");
	if (!settings->sandbox.state_dir)
		return error_set(err, ERR_USAGE, "--state-dir is required");
	log_set_level(settings->log_level);
	return 0;
}

void runner_settings_release(struct runner_settings *settings)
{
	sandbox_options_release(&settings->sandbox);
}
