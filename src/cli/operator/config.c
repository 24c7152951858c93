/* `ranproof config`: reads either file as the service would, and says what is wrong with it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/printer.h"
#include "cli/style.h"
#include "config/repository.h"
#include "operator/commands.h"

/* What to read. */
struct selection {
	struct list files;
	char *kind, *dir, *config_file;
};

static void selection_release(struct selection *selection)
{
	list_release(&selection->files);
	free(selection->kind);
	free(selection->dir);
	free(selection->config_file);
}

static bool is_repository_file(const struct selection *selection, const char *path)
{
	if (selection->kind)
		return streq(selection->kind, "repository");
	for (size_t i = 0; i < COUNT(project_files); i++)
		if (streq(basename(path), basename(project_files[i])))
			return true;
	return false;
}

/* An operator's `path` may be NULL, for the defaults and the environment alone. */
static int read_settings(const char *path, bool repository, json_t **json, struct error *err)
{
	auto_config struct config config = { 0 };
	auto_project struct project project = { 0 };
	auto_buf struct buf text = { 0 };

	if (repository ? read_file(path, &text, DEFAULT_YAML_SIZE, err) < 0 ||
				 project_parse(path, &text, &project, err) < 0
		       : config_load(path, &config, err) < 0)
		return -1;
	*json = repository ? project_show(&project) : config_show(&config);
	return 0;
}

static void print_outcome(enum style colour, const char *word, const char *format, ...)
	PRINTF(3, 4);

static void print_outcome(enum style colour, const char *word, const char *format, ...)
{
	auto_buf struct buf plain = { 0 };
	va_list args;

	va_start(args, format);
	terminal_vprintf(&plain, format, args);
	va_end(args);
	print_styled(stdout, colour, word);
	printf("  %s\n", buf_text(&plain));
}

/* Not a failure: the file may be meant for another machine, or another user. */
static void note_unreadable_keys(json_t *settings)
{
	const char *group, *key;
	json_t *members, *value;

	json_object_foreach(settings, group, members)
		json_object_foreach(members, key, value)
			if (ends_with(key, "_file") && json_is_string(value) &&
			    access(json_string_value(value), R_OK) < 0)
				print_outcome(STYLE_YELLOW, "note", "%s.%s: cannot read '%s': %s",
					      group, key, json_string_value(value),
					      strerror(errno));
}

static bool passes(const char *path, bool repository)
{
	auto_json json_t *settings = NULL;
	struct error err;

	if (read_settings(path, repository, &settings, &err) < 0) {
		print_outcome(STYLE_RED, "FAIL", "%s", err.message);
		return false;
	}
	print_outcome(STYLE_GREEN, "ok  ", "%s",
		      path ? path : "no operator's file: the defaults apply");
	note_unreadable_keys(settings);
	return true;
}

static bool directory_passes(const char *dir, bool required)
{
	auto_free char *path = NULL;
	auto_buf struct buf text = { 0 };
	struct error err;

	if (project_read(dir, DEFAULT_YAML_SIZE, &path, &text, &err) < 0) {
		print_outcome(STYLE_RED, "FAIL", "%s", err.message);
		return false;
	}
	if (!path) {
		print_outcome(required ? STYLE_RED : STYLE_YELLOW, required ? "FAIL" : "note",
			      "'%s' has no %s; `ranproof init` writes one", dir, project_files[0]);
		return !required;
	}
	if (ends_with(path, project_files[0])) {
		auto_free char *other = xasprintf("%s/%s", dir, project_files[1]);

		if (access(other, F_OK) == 0)
			print_outcome(STYLE_YELLOW, "note", "%s is ignored, as there is also %s",
				      other, path);
	}
	return passes(path, true);
}

static int check_kind(const struct selection *selection, struct error *err)
{
	const char *kind = selection->kind;

	if (kind && !streq(kind, "repository") && !streq(kind, "operator"))
		return error_set(err, ERR_USAGE, "--as takes repository or operator, not '%s'",
				 kind);
	if (kind && !selection->files.len)
		return error_set(err, ERR_USAGE, "--as needs a FILE");
	return 0;
}

static int check(int argc, char **argv, struct error *err)
{
	auto_with(selection_release) struct selection selection = { 0 };
	const struct flag flags[] = { { "as", FLAG_TEXT, &selection.kind },
				      { "dir", FLAG_TEXT, &selection.dir },
				      { "config", FLAG_TEXT, &selection.config_file },
				      { NULL } };
	const struct list *files = &selection.files;
	bool both, well = true;

	if (flags_parse(argc, argv, flags, &selection.files, err) < 0 ||
	    check_kind(&selection, err) < 0)
		return -1;
	both = !files->len && !selection.dir && !selection.config_file;
	if (both)
		selection.config_file = config_find_file();
	if (both || selection.config_file)
		well &= passes(selection.config_file, false);
	if (both || selection.dir)
		well &= directory_passes(selection.dir ? selection.dir : ".", !both);
	for (size_t i = 0; i < files->len; i++)
		well &= passes(files->items[i], is_repository_file(&selection, files->items[i]));
	return !well;
}

static int show(int argc, char **argv, struct error *err)
{
	auto_with(selection_release) struct selection selection = { 0 };
	const struct flag flags[] = { { "as", FLAG_TEXT, &selection.kind }, { NULL } };
	auto_json json_t *settings = NULL;
	const char *path;

	if (flags_parse(argc, argv, flags, &selection.files, err) < 0 ||
	    check_kind(&selection, err) < 0)
		return -1;
	if (selection.files.len > 1)
		return error_set(err, ERR_USAGE, "expected `ranproof config show [FILE]`");
	path = selection.files.len ? selection.files.items[0] : NULL;
	if (read_settings(path, path && is_repository_file(&selection, path), &settings, err) < 0)
		return -1;
	print_json(settings);
	return 0;
}

int config_command(int argc, char **argv, struct error *err)
{
	static const struct command actions[] = { { "check", check }, { "show", show } };

	return command_act(argc, argv, actions, COUNT(actions), err);
}
