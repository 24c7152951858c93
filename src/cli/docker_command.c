#include "cli/docker_command.h"

#include "docker/driver.h"

static void settings_release(struct docker_settings *settings)
{
	char *texts[] = { settings->socket,   settings->image, settings->state_dir,
			  settings->runtime,  settings->dir,   settings->source,
			  settings->workspace };

	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
}

int docker_command(int argc, char **argv, struct error *err)
{
	auto_with(settings_release) struct docker_settings settings = { 0 };
	const struct flag flags[] = {
		{ "socket", FLAG_TEXT, &settings.socket },
		{ "image", FLAG_TEXT, &settings.image },
		{ "state-dir", FLAG_TEXT, &settings.state_dir },
		{ "runtime", FLAG_TEXT, &settings.runtime },
		{ "dir", FLAG_TEXT, &settings.dir },
		{ "source", FLAG_TEXT, &settings.source },
		{ "workspace", FLAG_TEXT, &settings.workspace },
		{ NULL },
	};

	if (flags_parse(argc, argv, flags, NULL, err) < 0)
		return -1;
	if (!settings.socket || !settings.image || !settings.state_dir)
		return error_set(err, ERR_USAGE, "--socket, --image and --state-dir are required");
	return docker_drive(&settings);
}
