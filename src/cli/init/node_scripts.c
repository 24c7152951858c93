#include "init/node_scripts.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "init/files.h"

#define MAX_SCRIPTS 256 /* that are followed from one */

#define MANAGERS "npm pnpm yarn bun"
#define SEQUENCERS "npm-run-all npm-run-all2 run-s run-p"
#define MONOREPO_TOOLS "turbo lerna nx"
#define EVERY_WORKSPACE "-r --recursive -ws --ws --workspaces workspaces"
#define SOME_WORKSPACES                                                                            \
	"-w --workspace workspace -F --filter --scope --prefix -C --dir --cwd --since --include"

#define LINTERS                                                                                    \
	"eslint xo standard semistandard ts-standard jshint tslint oxlint biome prettier oxfmt "   \
	"dprint stylelint markdownlint markdownlint-cli2 cspell knip publint attw tsd tstyche "    \
	"eclint editorconfig-checker flow madge"
#define REWRITERS "lint-staged automd doctoc sort-package-json"
#define UPLOADERS "codecov coveralls codeclimate-test-reporter snyk nsp aud audit-ci curl wget"

const char *scripts_text(const struct package *package, const char *name)
{
	const char *text =
		json_string_value(json_object_get(json_at(package->manifest, "scripts"), name));

	/* `npm init` writes a test that only fails. */
	return text && name[0] != '-' && !strstr(text, "no test specified") ? text : NULL;
}

/* Whether one of the flags is there, with or without a value, before any "--". */
static bool has_flag(const struct shell_command *command, const char *flags)
{
	for (size_t i = 0; i < command->words.len && !streq(command->words.items[i], "--"); i++) {
		auto_free char *name = pair_name(command->words.items[i]);

		if (word_in(name, flags))
			return true;
	}
	return false;
}

static bool leaves_package(const struct shell_command *command)
{
	return shell_find(command, MONOREPO_TOOLS) >= 0 ||
	       (shell_find(command, MANAGERS) >= 0 &&
		has_flag(command, EVERY_WORKSPACE " " SOME_WORKSPACES));
}

/* The position of the word that would name a script, in a command of one of the programs; or -1. */
static int name_position(const struct shell_command *command, const char *programs)
{
	int at = shell_find(command, programs);
	bool needs_run = streq(shell_word(command, at), "npm");

	while (at >= 0 && shell_word(command, ++at)[0]) {
		const char *word = shell_word(command, at);

		if (word_in(word, "run run-script"))
			needs_run = false;
		else if (word[0] != '-' && !word_in(word, "workspaces foreach"))
			return !needs_run || streq(word, "test") ? at : -1;
	}
	return -1;
}

static int call_position(const struct package *package, const struct shell_command *command)
{
	int at = name_position(command, MANAGERS), node = shell_find(command, "node");

	if (node >= 0 && streq(shell_word(command, node + 1), "--run"))
		at = node + 2;
	return at >= 0 && !leaves_package(command) && scripts_text(package, shell_word(command, at))
		       ? at
		       : -1;
}

const char *scripts_in_every_workspace(const struct shell_command *command)
{
	int at = name_position(command, MANAGERS " turbo lerna");

	if (at < 0 || !leaves_package(command) || has_flag(command, SOME_WORKSPACES))
		return NULL;
	for (size_t i = (size_t)at + 1; i < command->words.len; i++)
		if (!word_in(command->words.items[i], EVERY_WORKSPACE " --if-present --stream"))
			return NULL;
	return shell_word(command, at);
}

static size_t count_colons(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == ':';
	return count;
}

/* In npm-run-all's patterns, only ** crosses a colon. */
static void add_matching(const struct package *package, const char *word, struct list *names)
{
	auto_free char *pattern = xstrndup(word, strcspn(word, " "));
	const char *name;
	json_t *value;

	json_object_foreach(json_at(package->manifest, "scripts"), name, value)
		if (scripts_text(package, name) && fnmatch(pattern, name, 0) == 0 &&
		    (strstr(pattern, "**") || count_colons(pattern) == count_colons(name)))
			list_add_once(names, name);
}

void scripts_called(const struct package *package, const struct shell_command *command,
		    struct list *names)
{
	int at = call_position(package, command), sequencer = shell_find(command, SEQUENCERS);
	bool concurrently = shell_find(command, "concurrently") >= 0;

	if (at >= 0)
		list_add_once(names, shell_word(command, at));
	for (size_t i = 1; i < command->words.len; i++) {
		const char *word = command->words.items[i];

		if (sequencer >= 0 && i > (size_t)sequencer)
			add_matching(package, word, names);
		else if (concurrently && files_text_matches(word, "^(npm|pnpm|yarn):"))
			add_matching(package, strchr(word, ':') + 1, names);
	}
}

static bool rewrites(const struct shell_command *command)
{
	bool checks = shell_has(command, "--check --dry-run");

	return shell_has(command,
			 "--write --fix --fix=true --apply --apply-unsafe --updateSnapshot "
			 "--update-snapshots --test-update-snapshots") ||
	       (shell_has(command, "-w") && shell_find(command, "prettier") >= 0) ||
	       (shell_has(command, "-u --update") &&
		shell_find(command, "jest vitest ava tap " MANAGERS) >= 0) ||
	       (!checks && shell_find(command, REWRITERS " oxfmt") >= 0) ||
	       (!checks && word_in(shell_word(command, 1), "fmt format fix") &&
		shell_find(command, "biome " MANAGERS " " SEQUENCERS) < 0);
}

static bool watches(const struct shell_command *command)
{
	int vitest = shell_find(command, "vitest");

	return shell_has(command, "--watch --watchAll --watch=true --watchAll=true") ||
	       shell_find(command, "nodemon") >= 0 ||
	       (vitest >= 0 && word_in(shell_word(command, vitest + 1), "watch dev")) ||
	       (shell_has(command, "-w") &&
		shell_find(command, "mocha ava vitest tsc rollup") >= 0);
}

static bool uses_network(const struct shell_command *command)
{
	int manager = shell_find(command, MANAGERS " playwright");

	return shell_find(command, UPLOADERS) >= 0 ||
	       (manager >= 0 && word_in(shell_word(command, manager + 1),
					"audit outdated publish install i ci add dlx"));
}

static unsigned text_traits(const struct node_project *project, const struct package *package,
			    const char *text, struct list *reached);

/* Any word of the command may be the name of a script in any workspace. */
static unsigned workspace_traits(const struct node_project *project,
				 const struct shell_command *command)
{
	unsigned traits = 0;

	for (size_t i = 1; i < project->package_count; i++)
		for (size_t j = 1; j < command->words.len; j++)
			traits |= scripts_traits(project, &project->packages[i],
						 command->words.items[j]);
	return traits;
}

static unsigned command_traits(const struct node_project *project, const struct package *package,
			       const struct shell_command *command, struct list *reached)
{
	auto_list struct list called = { 0 };
	unsigned traits =
		(rewrites(command) ? TRAIT_REWRITES : 0) | (watches(command) ? TRAIT_WATCHES : 0);

	scripts_called(package, command, &called);
	for (size_t i = 0; i < called.len; i++)
		traits |= scripts_reach(project, package, called.items[i], reached);
	if (shell_find(command, "concurrently sh bash") >= 0)
		for (size_t i = 1; i < command->words.len; i++)
			if (strchr(command->words.items[i], ' '))
				traits |= text_traits(project, package, command->words.items[i],
						      reached);
	if (called.len)
		return traits;
	if (uses_network(command))
		return traits | TRAIT_NETWORK;
	if (leaves_package(command))
		return traits | TRAIT_UNKNOWN |
		       (package->dir ? 0 : workspace_traits(project, command));
	if (node_is_runner(command))
		return traits | TRAIT_TESTS;
	if (shell_find(command, "tsc tsgo vue-tsc") >= 0)
		return traits | (shell_has(command, "--noEmit") ? 0 : TRAIT_COMPILES);
	return traits | (shell_find(command, LINTERS) >= 0 ? 0 : TRAIT_UNKNOWN);
}

static unsigned text_traits(const struct node_project *project, const struct package *package,
			    const char *text, struct list *reached)
{
	auto_script struct shell_script script = { 0 };
	unsigned traits = 0;

	shell_parse(text, &script);
	for (size_t i = 0; i < script.count; i++)
		traits |= command_traits(project, package, &script.commands[i], reached);
	return traits;
}

/* Adds the names of those that exist of a script's pre, itself and its post. */
static void add_with_hooks(const struct package *package, const char *name, struct list *names)
{
	static const char *const prefixes[] = { "pre", "", "post" };

	for (size_t i = 0; i < COUNT(prefixes) && scripts_text(package, name); i++) {
		auto_free char *each = xasprintf("%s%s", prefixes[i], name);

		if (scripts_text(package, each))
			list_add(names, each);
	}
}

static bool has_hooks(const struct package *package, const char *name)
{
	auto_list struct list names = { 0 };

	add_with_hooks(package, name, &names);
	return names.len > 1;
}

unsigned scripts_reach(const struct node_project *project, const struct package *package,
		       const char *name, struct list *reached)
{
	auto_list struct list names = { 0 };
	unsigned traits = 0;

	if (list_has(reached, name) || reached->len >= MAX_SCRIPTS)
		return 0;
	add_with_hooks(package, name, &names);
	for (size_t i = 0; i < names.len; i++)
		list_add_once(reached, names.items[i]);
	for (size_t i = 0; i < names.len; i++)
		traits |= text_traits(project, package, scripts_text(package, names.items[i]),
				      reached);
	return traits;
}

unsigned scripts_traits(const struct node_project *project, const struct package *package,
			const char *name)
{
	auto_list struct list reached = { 0 };

	return scripts_reach(project, package, name, &reached);
}

struct splitting {
	const struct node_project *project;
	const struct package *package;
	struct parts *parts;
};

static void split_script(const struct splitting *splitting, const char *name);

static void add_part(const struct splitting *splitting, const char *script, const char *text,
		     bool sole)
{
	struct parts *parts = splitting->parts;
	auto_list struct list reached = { 0 };

	list_add(&parts->names, script);
	*append(parts->items, parts->count) = (struct part){
		.script = parts->names.items[parts->names.len - 1],
		.text = xstrdup(text),
		.sole = sole,
		.traits = text ? text_traits(splitting->project, splitting->package, text, &reached)
			       : scripts_traits(splitting->project, splitting->package, script),
	};
}

/* Whether the command does nothing but run scripts, with no wrapper and no arguments for them. */
static bool only_calls(const struct package *package, const struct shell_command *command)
{
	int at = call_position(package, command);

	if (at >= 0)
		return word_in(shell_word(command, 0), MANAGERS " node") &&
		       ((size_t)at + 1 == command->words.len ||
			((size_t)at + 2 == command->words.len &&
			 shell_has(command, "--silent -s")));
	for (size_t i = 1; i < command->words.len; i++)
		if (strchr(command->words.items[i], ' ') || streq(command->words.items[i], "--"))
			return false;
	return word_in(shell_word(command, 0), SEQUENCERS);
}

/*
 * For a command such as `nyc npm run unit -- a.js`, in which `unit` is one command: the same with
 * that command in place of the call. Otherwise NULL.
 */
static char *inline_call(const struct package *package, const struct shell_command *command)
{
	int at = call_position(package, command), manager = shell_find(command, MANAGERS " node");
	const char *name = shell_word(command, at);
	auto_script struct shell_script inner = { 0 };
	struct buf text = { 0 };

	if (at < 0 || has_hooks(package, name))
		return NULL;
	shell_parse(scripts_text(package, name), &inner);
	if (inner.count != 1 || !inner.separable)
		return NULL;
	shell_copy(&text, command, 0, (size_t)manager);
	if (manager && strchr(shell_word(inner.commands, 0), '='))
		shell_quote(&text, "env");
	shell_copy(&text, inner.commands, 0, inner.commands->words.len);
	at += streq(shell_word(command, at + 1), "--") ? 2 : 1;
	shell_copy(&text, command, (size_t)at, command->words.len);
	return buf_steal(&text);
}

/* `text` is one command of the script, or one pipeline. */
static void split_command(const struct splitting *splitting, const char *script, const char *text,
			  bool sole)
{
	auto_script struct shell_script parsed = { 0 };
	auto_list struct list called = { 0 }, reached = { 0 };
	auto_free char *inlined = NULL;

	shell_parse(text, &parsed);
	if (parsed.count == 1 && splitting->parts->names.len < MAX_SCRIPTS)
		scripts_called(splitting->package, parsed.commands, &called);
	if (called.len && only_calls(splitting->package, parsed.commands)) {
		for (size_t i = 0; i < called.len; i++) {
			if (scripts_traits(splitting->project, splitting->package,
					   called.items[i]) &
			    (TRAITS_UNFIT | TRAIT_TESTS))
				split_script(splitting, called.items[i]);
			else
				add_part(splitting, called.items[i], NULL, false);
		}
	} else if (called.len &&
		   (text_traits(splitting->project, splitting->package, text, &reached) &
		    TRAIT_TESTS) &&
		   (inlined = inline_call(splitting->package, parsed.commands))) {
		list_add(&splitting->parts->names, called.items[0]);
		split_command(splitting, script, inlined, false);
	} else {
		add_part(splitting, script, text, sole);
	}
}

/* `alone` is false if the manager would run a pre or post script with it. */
static void split_text(const struct splitting *splitting, const char *name, bool alone)
{
	const char *text = scripts_text(splitting->package, name);
	auto_script struct shell_script script = { 0 };
	auto_buf struct buf piece = { 0 };

	shell_parse(text, &script);
	/* The manager sets variables of these names, which a copied command would lack. */
	if (!script.separable || files_text_matches(text, "\\$\\{?npm_")) {
		buf_puts(&piece, "sh -c");
		shell_quote(&piece, text);
		add_part(splitting, name, alone || strstr(text, "npm_") ? NULL : buf_text(&piece),
			 false);
		return;
	}
	for (size_t i = 0; i < script.count; i++) {
		shell_copy(&piece, &script.commands[i], 0, script.commands[i].words.len);
		if (script.commands[i].piped) {
			buf_puts(&piece, " |");
			continue;
		}
		split_command(splitting, name, buf_text(&piece), alone && script.count == 1);
		buf_release(&piece);
	}
}

static void split_script(const struct splitting *splitting, const char *name)
{
	auto_list struct list names = { 0 };

	/* This also counts towards the limit, which ends scripts that run one another. */
	list_add(&splitting->parts->names, name);
	add_with_hooks(splitting->package, name, &names);
	for (size_t i = 0; i < names.len; i++)
		split_text(splitting, names.items[i],
			   !has_hooks(splitting->package, names.items[i]));
}

void scripts_split(const struct node_project *project, const struct package *package,
		   const char *name, struct parts *parts)
{
	split_script(&(struct splitting){ project, package, parts }, name);
}

void scripts_parts_release(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		free(parts->items[i].text);
	free(parts->items);
	list_release(&parts->names);
	*parts = (struct parts){ 0 };
}
