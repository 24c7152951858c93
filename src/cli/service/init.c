#include <stdio.h>
#include <string.h>

#include "base/io.h"
#include "base/text.h"
#include "cli/service/commands.h"
#include "github/github.h"
#include "provider/workflow.h"

static int put_file(const char *dir, const char *name, const char *text, struct error *err)
{
	auto_free char *path = xasprintf("%s/%s", dir, name);
	auto_free char *parent = xstrndup(path, (size_t)(strrchr(path, '/') - path));

	if (make_directories(parent, 0777, err) < 0 ||
	    write_file(path, text, strlen(text), 0666, err) < 0)
		return -1;
	printf("Wrote %s\n", name);
	return 0;
}

/* Ours may be replaced, which is how it is updated. Someone else's of that name may not. */
static int check_workflow_is_ours(const char *dir, const char *ours, struct error *err)
{
	auto_free char *path = xasprintf("%s/" WORKFLOW_PATH, dir);
	auto_buf struct buf text = { 0 };

	if (read_file(path, &text, 1 << 20, err) < 0)
		return error_is(err, "no_such_file") ? 0 : -1;
	if (strncmp(buf_text(&text), ours, strcspn(ours, ";")) != 0)
		return error_set(err, "usage", "'%s' exists and is not ranproof's; rename it",
				 path);
	return 0;
}

static int init_dispatch(const char *dir, const struct config *config, struct error *err)
{
	auto_free char *workflow =
		workflow_text(WORKFLOW_DISPATCH, config, github_is_server(config->github.api_url));

	if (check_workflow_is_ours(dir, workflow, err) < 0 ||
	    put_file(dir, WORKFLOW_PATH, workflow, err) < 0 ||
	    put_file(dir, SUPERVISOR_PATH, supervisor_source, err) < 0)
		return -1;
	puts("Commit both to the default branch. Run this again after upgrading ranproof.");
	return 0;
}

int init_command(int argc, char **argv, struct error *err)
{
	auto_free char *file = NULL, *dir = NULL;
	auto_config struct config config = { 0 };
	bool dispatch = false;
	const struct flag flags[] = {
		{ "dispatch", FLAG_SWITCH, &dispatch },
		{ "dir", FLAG_TEXT, &dir },
		{ "config", FLAG_TEXT, &file },
		{ NULL },
	};

	if (flags_parse(argc, argv, flags, NULL, err) < 0 || config_load(file, &config, err) < 0)
		return -1;
	if (!dispatch)
		return error_set(err, "usage", "expected `ranproof init --dispatch`; see --help");
	return init_dispatch(dir ? dir : ".", &config, err);
}
