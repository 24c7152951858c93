/*
 * The best evidence of a linter is a command in CI, then one in a file that CI runs, then a hook of
 * pre-commit, and last its settings. tox and pre-commit are never run: they download what they
 * need, and hooks rewrite files.
 */
#include "init/python_linters.h"

#include <string.h>

#include "base/text.h"
#include "init/ci.h"
#include "init/files.h"

#define HOOKS_FILE ".pre-commit-config.yaml"

/* Flags that make a linter rewrite files, or that mean something only on GitHub. */
#define DROPPED_FLAGS                                                                               \
	"--fix --fix-only --unsafe-fixes --exit-non-zero-on-fix --install-types --non-interactive " \
	"--output-format=github"

/* Programs that run commands from a file of their own. */
#define TASK_RUNNERS "tox nox invoke hatch pdm poe just task"

static const struct linter {
	const char *task, *program, *subcommand;
	const char *checks;   /* the flag that keeps it from rewriting files */
	const char *hooks;    /* its ids in pre-commit */
	const char *settings; /* a pattern for its section in a shared file of settings */
	const char *files;    /* its own files of settings */
} linters[] = {
	{ "ruff", "ruff", "check", "--no-fix", "ruff ruff-check", "ruff", "ruff.toml .ruff.toml" },
	{ "ruff-format", "ruff", "format", "--check", "ruff-format", "ruff\\.format" },
	{ "flake8", "flake8", NULL, NULL, "flake8", "flake8", ".flake8" },
	{ "black", "black", NULL, "--check", "black", "black" },
	{ "isort", "isort", NULL, "--check-only", "isort", "isort", ".isort.cfg" },
	{ "mypy", "mypy", NULL, NULL, NULL, "mypy", "mypy.ini .mypy.ini" },
	{ "pylint", "pylint" },
};

static const char *const settings_files[] = { "pyproject.toml", "setup.cfg", "tox.ini" };

static void start_command(const struct linter *linter, struct buf *run)
{
	shell_quote(run, linter->program);
	if (linter->subcommand)
		shell_quote(run, linter->subcommand);
	if (linter->checks)
		shell_quote(run, linter->checks);
}

static bool is_dropped(const struct linter *linter, const char *word)
{
	return word_in(word, DROPPED_FLAGS) || streq(word, linter->checks) ||
	       (linter->checks && word_in(word, "--check -c"));
}

static bool rewrites(const struct linter *linter, const struct shell_command *command)
{
	if (streq(linter->subcommand, "check"))
		return shell_has(command, "--fix --fix-only");
	return linter->checks && !shell_has(command, "--check --check-only -c --diff");
}

/*
 * Adds a line for each command of the script that runs the linter. One that rewrites files is made
 * to check them, and counts only if no other does.
 */
static void copy_commands(const struct linter *linter, const struct shell_script *script,
			  struct list *lines)
{
	auto_list struct list rewriting = { 0 };

	for (size_t i = 0; i < script->count; i++) {
		const struct shell_command *command = &script->commands[i];
		int at = shell_find(command, linter->program);
		auto_buf struct buf run = { 0 };

		if (at < 0 || command->expands || command->redirects ||
		    shell_has(command, "--version --exit-zero") ||
		    (linter->subcommand && !streq(shell_word(command, ++at), linter->subcommand)))
			continue;
		start_command(linter, &run);
		for (size_t j = (size_t)at + 1; j < command->words.len; j++)
			if (!is_dropped(linter, command->words.items[j]))
				shell_copy(&run, command, j, j + 1);
		list_add_once(rewrites(linter, command) ? &rewriting : lines, buf_text(&run));
	}
	if (!lines->len)
		list_add_all(lines, &rewriting);
}

/* Adds the commands of tox.ini, and those that tasks.py gives to Invoke's run(). */
static void read_task_files(struct draft *draft, struct shell_script *script)
{
	bool unknown = !ci_is_known(draft), inside = false;
	auto_free char *tox = files_read(draft, "tox.ini"), *tasks = files_read(draft, "tasks.py");
	auto_list struct list lines = { 0 }, calls = { 0 };

	if (unknown || ci_runs(draft, "tox", NULL))
		list_split(&lines, tox, "\n");
	for (size_t i = 0; i < lines.len; i++) {
		char *line = lines.items[i], *posargs = strstr(line, "{posargs");
		auto_free char *first = files_capture(line, "^commands *=(.*)");
		auto_free char *fallback = files_capture(line, "\\{posargs:([^{}]*)}$");
		auto_free char *command = NULL;

		inside = first || (inside && strchr(" \t#", line[0]));
		if (posargs)
			*posargs = '\0';
		if (!inside || strpbrk(line, "{\\"))
			continue;
		command = xasprintf("%s%s", first ? strchr(line, '=') + 1 : line,
				    fallback ? fallback : "");
		shell_parse(command, script);
	}
	if (ci_runs(draft, "invoke inv", NULL))
		list_split(&calls, tasks, "\n");
	for (size_t i = 0; i < calls.len; i++) {
		auto_free char *command = files_capture(calls.items[i], "run\\(\"([^\"\\]*)\"[,)]");

		if (command)
			shell_parse(command, script);
	}
}

/* Adds a filter for the names that pre-commit gives to a hook. `node` is the hook or the file. */
static void add_filters(struct yaml_file *file, const yaml_node_t *node, struct buf *filters)
{
	static const char *const keys[] = { "files", "exclude" };

	for (size_t i = 0; i < COUNT(keys); i++) {
		const char *pattern = files_yaml_text(file, node, keys[i]);
		auto_list struct list lines = { 0 };
		auto_free char *joined = NULL;

		if (!pattern || !pattern[0])
			continue;
		/* grep takes one line. A pattern of several is one that ignores spaces and
		 * comments. */
		list_split(&lines, pattern, "\n");
		for (size_t j = 0; lines.len > 1 && j < lines.len; j++)
			lines.items[j][strcspn(lines.items[j], "#")] = '\0';
		joined = list_join(&lines, "");
		buf_printf(filters, "grep -zP%s -e", i ? "v" : "");
		shell_quote(filters, joined);
		buf_puts(filters, " | ");
	}
}

static void copy_hook(const struct linter *linter, struct yaml_file *file, const yaml_node_t *hook,
		      struct list *lines)
{
	auto_buf struct buf filters = { 0 }, run = { 0 };
	auto_list struct list args = { 0 };

	add_filters(file, document_root(&file->document), &filters);
	add_filters(file, hook, &filters);
	buf_printf(&run, "git ls-files -z '*.py' | %sxargs -0", buf_text(&filters));
	start_command(linter, &run);
	if (streq(linter->program, "ruff"))
		shell_quote(&run, "--force-exclude");
	if (streq(linter->program, "isort"))
		shell_quote(&run, "--filter-files");
	files_yaml_names(file, files_yaml_member(file, hook, "args"), &args);
	for (size_t i = 0; i < args.len; i++)
		if (!is_dropped(linter, args.items[i]))
			shell_quote(&run, args.items[i]);
	list_add_once(lines, buf_text(&run));
}

/* The version of a repository of hooks, which a comment gives if `rev` is a commit; or NULL. */
static char *hook_version(struct yaml_file *file, const yaml_node_t *repo)
{
	const char *rev = files_yaml_text(file, repo, "rev");
	auto_free char *frozen = NULL;

	if (!rev || !made_of(rev, HEX_DIGITS))
		return rev ? files_capture(rev, "^v?([0-9]+\\.[0-9a-z.]+)$") : NULL;
	frozen = xasprintf("%.64s.*# frozen: v?([0-9]+\\.[0-9a-z.]+)", rev);
	return files_capture(buf_text(&file->text), frozen);
}

/* Adds the linter's hooks to `lines`, and what they need to `packages`. */
static void copy_hooks(const struct linter *linter, struct yaml_file *file,
		       const yaml_node_t *repos, struct list *lines, struct list *packages)
{
	const yaml_node_t *repo, *hook;

	for (size_t i = 0; linter->hooks && (repo = files_yaml_item(file, repos, i)); i++) {
		const yaml_node_t *hooks = files_yaml_member(file, repo, "hooks");

		for (size_t j = 0; (hook = files_yaml_item(file, hooks, j)); j++) {
			const char *id = files_yaml_text(file, hook, "id");
			auto_free char *version = NULL;

			if (!id || !word_in(id, linter->hooks))
				continue;
			copy_hook(linter, file, hook, lines);
			if ((version = hook_version(file, repo)))
				list_addf(packages, "%s==%s", linter->program, version);
			files_yaml_names(file,
					 files_yaml_member(file, hook, "additional_dependencies"),
					 packages);
			return;
		}
	}
}

static bool has_settings(struct draft *draft, const struct linter *linter)
{
	auto_free char *section = NULL;
	auto_list struct list files = { 0 };

	if (!linter->settings)
		return false;
	section = xasprintf("^[ \t]*\\[(tool\\.)?%s[].]", linter->settings);
	for (size_t i = 0; i < COUNT(settings_files); i++)
		if (files_finds(draft, settings_files[i], section))
			return true;
	list_split(&files, linter->files ? linter->files : "", " ");
	return files_first(draft, (const char *const *)files.items, files.len);
}

static void guess_command(struct draft *draft, const struct linter *linter, struct list *lines)
{
	bool is_mypy = streq(linter->program, "mypy");
	auto_buf struct buf run = { 0 };

	if (!has_settings(draft, linter))
		return;
	if (is_mypy && !files_search(draft, "pyproject.toml setup.cfg mypy.ini .mypy.ini",
				     "^\\[(tool\\.)?mypy].*\n(([^[].*)?\n)*(files|packages) *=")) {
		draft_note(draft,
			   "mypy was left out, as its settings do not say which files to check.");
		return;
	}
	start_command(linter, &run);
	list_addf(lines, "%s%s", buf_text(&run), is_mypy ? "" : " .");
	draft_note(draft,
		   "The task '%s' is a guess from its settings, as CI was not seen to run it.",
		   linter->task);
}

void python_add_linters(struct draft *draft, struct list *packages)
{
	auto_script struct shell_script from_files = { 0 };
	auto_yaml_file struct yaml_file hooks = { 0 };
	const yaml_node_t *repos =
		files_yaml_member(&hooks, files_yaml(draft, HOOKS_FILE, &hooks), "repos");
	bool may_guess;

	read_task_files(draft, &from_files);
	may_guess =
		!from_files.count && (!ci_is_known(draft) || ci_runs(draft, TASK_RUNNERS, NULL));
	for (const struct linter *linter = linters; linter < linters + COUNT(linters); linter++) {
		auto_list struct list lines = { 0 }, needed = { 0 };
		auto_free char *run = NULL;

		copy_commands(linter, &draft->ci.script, &lines);
		if (!lines.len)
			copy_commands(linter, &from_files, &lines);
		if (!lines.len)
			copy_hooks(linter, &hooks, repos, &lines, &needed);
		if (!lines.len &&
		    (may_guess || ci_runs(draft, linter->program, linter->subcommand)))
			guess_command(draft, linter, &lines);
		if (!lines.len)
			continue;
		run = list_join(&lines, "\n");
		draft_task(draft, linter->task, NULL, PYTHON_ACTIVATE "\n%s", run);
		if (!needed.len || !after_prefix(needed.items[0], linter->program))
			list_add_once(packages, linter->program);
		for (size_t i = 0; i < needed.len; i++)
			list_add_once(packages, needed.items[i]);
	}
	if (repos)
		draft_note(draft, "Of the hooks in " HOOKS_FILE
				  ", only Ruff, Flake8, Black and isort become tasks.");
	if (ci_runs(draft, "pyright", NULL))
		draft_note(draft, "pyright was left out, as it downloads Node when it first runs.");
}
