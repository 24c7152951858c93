#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "actions/workflow.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/printer.h"
#include "config/repository.h"
#include "github/github.h"
#include "init/draft.h"
#include "setup/commands.h"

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

/* A workflow that ranproof wrote is replaced, to update it. Any other of that name is left. */
static int check_workflow_is_ours(const char *dir, const char *ours, struct error *err)
{
	auto_free char *path = xasprintf("%s/" WORKFLOW_PATH, dir);
	auto_buf struct buf text = { 0 };

	if (read_file(path, &text, 1 << 20, err) < 0)
		return error_is(err, ERR_NO_SUCH_FILE) ? 0 : -1;
	if (strncmp(buf_text(&text), ours, strcspn(ours, ";")) != 0)
		return error_set(err, ERR_USAGE, "'%s' exists and is not ranproof's; rename it",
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

static int check_has_no_tasks(const char *dir, struct error *err)
{
	struct stat status;

	if (stat(dir, &status) < 0)
		return error_sys(err, "cannot use '%s'", dir);
	for (size_t i = 0; i < COUNT(project_files); i++) {
		auto_free char *path = xasprintf("%s/%s", dir, project_files[i]);

		if (lstat(path, &status) == 0)
			return error_set(
				err, ERR_USAGE,
				"'%s' already exists; edit it, or remove it to start again", path);
	}
	return 0;
}

static int create_tasks_file(const char *dir, const struct buf *text, struct error *err)
{
	auto_free char *parent = xasprintf("%s/.github", dir);
	auto_free char *path = xasprintf("%s/%s", dir, project_files[0]);
	auto_close int fd = -1;

	if (make_directories(parent, 0777, err) < 0)
		return -1;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_sys(err, "cannot create '%s'", path);
	return write_all(fd, text->data, text->len, err);
}

static int init_tasks(const char *dir, struct error *err)
{
	auto_draft struct draft draft = { dir };
	const struct list *names = &draft.project.pull_request;
	auto_free char *kinds = NULL, *tasks = NULL;
	auto_buf struct buf text = { 0 }, notes = { 0 };

	if (check_has_no_tasks(dir, err) < 0)
		return -1;
	draft_survey(&draft);
	draft_print_notes(&draft, "  - ", &notes);
	if (!names->len) {
		fputs(buf_text(&notes), stderr);
		return error_set(
			err, ERR_USAGE,
			"found nothing to build or test in '%s': no valid package.json with a script that builds, checks or tests, and no Python, Cargo, Go, Maven, CMake, Meson, autotools, Ruby or Make project; write %s by hand, starting from `tasks: {test: ./your-tests}`",
			dir, project_files[0]);
	}
	draft_print(&draft, &text);
	if (create_tasks_file(dir, &text, err) < 0)
		return -1;
	kinds = list_join(&draft.kinds, ", ");
	tasks = list_join(names, " --task ");
	printf("Wrote %s for %s. Try it, then commit it to the default branch:\n"
	       "  ranproof run --task %s\n",
	       project_files[0], kinds, tasks);
	if (notes.len)
		printf("To check:\n%s", notes.data);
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

	if (flags_parse(argc, argv, flags, NULL, err) < 0)
		return -1;
	if (!dispatch)
		return init_tasks(dir ? dir : ".", err);
	if (config_load(file, &config, err) < 0)
		return -1;
	return init_dispatch(dir ? dir : ".", &config, err);
}
