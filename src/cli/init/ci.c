#include "init/ci.h"

#include <string.h>

#include "base/text.h"
#include "init/files.h"
#include "init/survey.h"
#include "job/names.h"

/* YAML's aliases let a small file stand for any number of steps. */
#define MAX_STEPS 5000
#define MAX_VALUES 16

/* Well-known actions, as the command that each runs. */
static const struct action {
	const char *name, *command;
	const char *inputs[2], *defaults[2]; /* of its arguments */
} actions[] = {
	{ "actions-rs/cargo", "cargo", { "command", "args" } },
	{ "actions-rs/clippy-check", "cargo clippy", { "args" } },
	{ "actions-rust-lang/rustfmt", "cargo fmt --all --check" },
	{ "astral-sh/ruff-action", "ruff", { "args", "src" }, { "check" } },
	{ "chartboost/ruff-action", "ruff", { "args", "src" }, { "check" } },
	{ "BSFishy/meson-build", "meson", { "action" } },
	{ "golangci/golangci-lint-action", "golangci-lint run" },
	{ "isort/isort-action", "isort --check-only --diff ." },
	{ "pre-commit/action", "pre-commit run" },
	{ "psf/black", "black", { "options", "src" }, { "--check --diff", "." } },
	{ "py-actions/flake8", "flake8", { "args", "path" } },
};

struct reading {
	struct draft *draft;
	struct list seen; /* files and make targets, each of which is read once */
	int steps;
};

struct job {
	struct yaml_file *file;
	const yaml_node_t *matrix;
	bool elsewhere; /* its commands start in a subdirectory */
	bool nightly;   /* it has chosen a nightly Rust */
};

static void read_workflow(struct reading *reading, const char *name, bool called);
static void read_steps(struct reading *reading, struct job *job, const yaml_node_t *steps);

static bool first_sight(struct reading *reading, const char *name)
{
	bool first = !list_has(&reading->seen, name);

	list_add_once(&reading->seen, name);
	return first;
}

/* Adds `text` once for each value of the first matrix variable in it, or else as it is. */
static void expand_matrix(const struct job *job, const char *text, struct list *texts)
{
	auto_free char *use = files_capture(text, "(\\$\\{\\{ *matrix\\.[A-Za-z0-9_-]+ *}})");
	auto_free char *key = use ? files_capture(use, "\\.([A-Za-z0-9_-]+)") : NULL;
	const char *at = use ? strstr(text, use) : NULL;
	auto_list struct list values = { 0 };

	if (at)
		files_yaml_names(job->file, files_yaml_member(job->file, job->matrix, key),
				 &values);
	for (size_t i = 0; at && i < values.len && i < MAX_VALUES; i++)
		list_addf(texts, "%.*s%s%s", (int)(at - text), text, values.items[i],
			  at + strlen(use));
	if (!values.len)
		list_add(texts, text);
}

/* Whether `text` holds a match for the pattern in every job of the matrix. */
static bool always_matches(const struct job *job, const char *text, const char *pattern)
{
	auto_list struct list texts = { 0 };

	if (!text)
		return false;
	expand_matrix(job, text, &texts);
	for (size_t i = 0; i < texts.len; i++)
		if (!files_text_matches(texts.items[i], pattern))
			return false;
	return true;
}

static bool is_subdirectory(const char *dir)
{
	return dir && !word_in(dir, ". ./") && !strstr(dir, "github.workspace");
}

static void add_script(struct reading *reading, const char *text, bool nightly);

static void add_recipes(struct reading *reading, const struct shell_command *make, int at)
{
	auto_list struct list targets = { 0 };

	if (shell_has(make, "-C -f"))
		return;
	while (shell_word(make, ++at)[0])
		list_add(&targets, shell_word(make, at));
	for (size_t i = 0; i < targets.len; i++) {
		auto_buf struct buf recipe = { 0 };

		if (first_sight(reading, targets.items[i]) &&
		    makefile_rule(reading->draft, targets.items[i], &targets, &recipe))
			add_script(reading, buf_text(&recipe), false);
	}
}

static void add_script(struct reading *reading, const char *text, bool nightly)
{
	auto_script struct shell_script script = { 0 };

	shell_parse(text, &script);
	for (size_t i = 0; i < script.count && reading->steps++ < MAX_STEPS; i++) {
		const struct shell_command *command = &script.commands[i];
		int cargo = shell_find(command, "cargo"), make = shell_find(command, "make");
		const char *toolchain = shell_word(command, cargo + 1);
		auto_free char *line = shell_text(command);

		/* What follows runs in another directory. */
		if (shell_find(command, "cd pushd") >= 0) {
			reading->draft->ci.partial = true;
			return;
		}
		if (command->has_fallback && i + 1 < script.count &&
		    shell_find(command + 1, "true : echo") >= 0)
			continue;
		reading->draft->ci.partial |=
			files_text_matches(line, "^((npm|pnpm|yarn|make) (run )?)?\"?\\$");
		if (cargo >= 0 &&
		    (toolchain[0] == '+' ? !!after_prefix(toolchain, "+nightly") : nightly)) {
			if (shell_has(command, "clippy fmt test"))
				draft_note(reading->draft,
					   "`%s` was left out, as CI runs it on nightly Rust.",
					   line);
			continue;
		}
		shell_parse(line, &reading->draft->ci.script);
		if (make >= 0)
			add_recipes(reading, command, make);
	}
}

static void read_local_action(struct reading *reading, const char *dir)
{
	auto_free char *yml = xasprintf("%s/action.yml", dir);
	auto_free char *yaml = xasprintf("%s/action.yaml", dir);
	const char *name = files_has(reading->draft, yml) ? yml : yaml;
	auto_yaml_file struct yaml_file file = { 0 };
	struct job job = { &file };
	const yaml_node_t *runs;

	if (!is_relative_path(name) || !first_sight(reading, name))
		return;
	runs = files_yaml_member(&file, files_yaml(reading->draft, name, &file), "runs");
	read_steps(reading, &job, files_yaml_member(&file, runs, "steps"));
}

static void read_action(struct reading *reading, struct job *job, const char *uses,
			const yaml_node_t *with)
{
	auto_free char *name = xstrndup(uses, strcspn(uses, "@"));
	const char *toolchain = files_yaml_text(job->file, with, "toolchain");

	if (toolchain || ends_with(name, "/rust-toolchain"))
		job->nightly = always_matches(job, toolchain ? toolchain : uses, "nightly|miri");
	if (after_prefix(uses, "./"))
		read_local_action(reading, uses + 2);
	for (const struct action *action = actions; action < actions + COUNT(actions); action++) {
		auto_buf struct buf command = { 0 };

		if (strcasecmp(action->name, name) != 0)
			continue;
		buf_puts(&command, action->command);
		for (size_t i = 0; i < COUNT(action->inputs); i++) {
			const char *given = files_yaml_text(job->file, with, action->inputs[i]);

			if (given || action->defaults[i])
				buf_printf(&command, " %s", given ? given : action->defaults[i]);
		}
		add_script(reading, buf_text(&command), job->nightly);
	}
}

static bool may_fail(struct yaml_file *file, const yaml_node_t *node)
{
	return streq(files_yaml_text(file, node, "continue-on-error"), "true");
}

static void read_step(struct reading *reading, struct job *job, const yaml_node_t *step)
{
	const char *run = files_yaml_text(job->file, step, "run");
	const char *uses = files_yaml_text(job->file, step, "uses");
	const char *dir = files_yaml_text(job->file, step, "working-directory");
	const char *condition = files_yaml_text(job->file, step, "if");
	auto_list struct list scripts = { 0 };

	if (may_fail(job->file, step))
		return;
	if (uses)
		read_action(reading, job, uses, files_yaml_member(job->file, step, "with"));
	if (!run)
		return;
	if (dir ? is_subdirectory(dir) : job->elsewhere) {
		reading->draft->ci.partial = true;
		return;
	}
	job->nightly |= always_matches(job, run, "rustup (default|override set) nightly");
	expand_matrix(job, run, &scripts);
	for (size_t i = 0; i < scripts.len; i++)
		add_script(reading, scripts.items[i],
			   job->nightly || always_matches(job, condition, "(==|,) *'nightly"));
}

static void read_steps(struct reading *reading, struct job *job, const yaml_node_t *steps)
{
	const yaml_node_t *step;

	for (size_t i = 0;
	     (step = files_yaml_item(job->file, steps, i)) && reading->steps++ < MAX_STEPS; i++)
		read_step(reading, job, step);
}

/* `node` is a workflow or a job. */
static const char *default_directory(struct yaml_file *file, const yaml_node_t *node)
{
	const yaml_node_t *defaults = files_yaml_member(file, node, "defaults");

	return files_yaml_text(file, files_yaml_member(file, defaults, "run"), "working-directory");
}

static void read_job(struct reading *reading, struct yaml_file *file, const yaml_node_t *node)
{
	const char *uses = files_yaml_text(file, node, "uses"),
		   *dir = default_directory(file, node);
	struct job job = {
		.file = file,
		.matrix = files_yaml_member(file, files_yaml_member(file, node, "strategy"),
					    "matrix"),
		.elsewhere = is_subdirectory(
			dir ? dir : default_directory(file, document_root(&file->document))),
	};
	auto_list struct list services = { 0 };

	if (may_fail(file, node) ||
	    always_matches(&job, files_yaml_text(file, node, "runs-on"), "^(windows|mac[oO])"))
		return;
	if (uses && after_prefix(uses, "./") && is_relative_path(uses + 2))
		read_workflow(reading, uses + 2, true);
	else if (uses)
		reading->draft->ci.partial = true;
	files_yaml_names(file, files_yaml_member(file, node, "services"), &services);
	for (size_t i = 0; i < services.len && i < MAX_VALUES; i++)
		draft_note(reading->draft,
			   "CI starts the service '%s'. A task that needs it must start it itself.",
			   services.items[i]);
	read_steps(reading, &job, files_yaml_member(file, node, "steps"));
}

/* A push of tags alone is a release. */
static bool checks_changes(struct yaml_file *file, const yaml_node_t *on)
{
	const yaml_node_t *push = files_yaml_member(file, on, "push");
	auto_list struct list events = { 0 };

	files_yaml_names(file, on, &events);
	return list_has(&events, "pull_request") ||
	       (list_has(&events, "push") && (!files_yaml_member(file, push, "tags") ||
					      files_yaml_member(file, push, "branches")));
}

static void read_workflow(struct reading *reading, const char *name, bool called)
{
	auto_yaml_file struct yaml_file file = { 0 };
	const yaml_node_t *root = files_yaml(reading->draft, name, &file), *job;
	const yaml_node_t *jobs = files_yaml_member(&file, root, "jobs");

	reading->draft->ci.partial |= !root;
	if (!(called || checks_changes(&file, files_yaml_member(&file, root, "on"))) ||
	    !first_sight(reading, name))
		return;
	for (size_t i = 0; (job = files_yaml_item(&file, jobs, i)) && reading->steps++ < MAX_STEPS;
	     i++)
		read_job(reading, &file, job);
}

static void note_names(struct draft *draft, const char *before, const struct list *names,
		       const char *after)
{
	auto_free char *joined = list_join(names, ", ");

	if (names->len)
		draft_note(draft, "%s %s%s", before, joined, after);
}

/* Whether a task needs one of these cannot be told from here. */
static void note_commands(struct draft *draft)
{
	auto_list struct list packages = { 0 }, scripts = { 0 };

	for (size_t i = 0; i < draft->ci.script.count; i++) {
		const struct shell_command *command = &draft->ci.script.commands[i];
		const char *path = shell_word(command, shell_find(command, "sh bash") + 1), *word;
		int at = shell_find(command, "apt apt-get");

		if (files_has(draft, path) && !strstr(path, "configure") &&
		    !ends_with(path, "mvnw")) {
			list_add_once(&scripts, path);
			draft->ci.partial = true;
		}
		while (at >= 0 && shell_has(command, "install") &&
		       (word = shell_word(command, ++at))[0])
			if (made_of(word, LOWERCASE DIGITS "+-.") && word[0] != '-' &&
			    !streq(word, "install"))
				list_add_once(&packages, word);
	}
	note_names(draft, "CI installs", &packages, "; list under `apt` any that a task needs.");
	note_names(draft, "CI also runs", &scripts, "; add a task for any that is a check.");
	if (ci_runs(draft, "docker docker-compose", "compose up run"))
		draft_note(draft, "CI starts containers, which a sandbox cannot do.");
}

void ci_read(struct draft *draft)
{
	struct reading reading = { draft };

	for (size_t i = 0; i < draft->files.len; i++) {
		const char *name = draft->files.items[i];

		if (files_glob_matches(".github/workflows/*.y*ml", name))
			read_workflow(&reading, name, false);
	}
	if (reading.steps >= MAX_STEPS) {
		draft_note(draft, "The workflows are too long, and were read only in part.");
		draft->ci.partial = true;
	}
	list_release(&reading.seen);
	note_commands(draft);
}

const struct shell_command *ci_next(const struct draft *draft, const char *programs, size_t *next,
				    int *at)
{
	while (*next < draft->ci.script.count) {
		const struct shell_command *command = &draft->ci.script.commands[(*next)++];

		if ((*at = shell_find(command, programs)) >= 0)
			return command;
	}
	return NULL;
}

bool ci_runs(const struct draft *draft, const char *programs, const char *words)
{
	const struct shell_command *command;
	size_t next = 0;
	int at;

	while ((command = ci_next(draft, programs, &next, &at)))
		if (!words || shell_has(command, words))
			return true;
	return false;
}

bool ci_is_known(const struct draft *draft)
{
	return draft->ci.script.count && !draft->ci.partial;
}
