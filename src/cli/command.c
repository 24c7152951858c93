#include "cli/command.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/help.h"
#include "cli/printer.h"

const char *environment(const char *name)
{
	const char *value = getenv(name);

	return value && value[0] ? value : NULL;
}

bool ignores_hangup(void)
{
	struct sigaction action;

	return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool is_help(const char *word)
{
	return streq(word, "--help") || streq(word, "-h");
}

static bool asks_for_help(int argc, char **argv)
{
	for (int i = 1; i < argc && !streq(argv[i], "--"); i++)
		if (is_help(argv[i]))
			return true;
	return false;
}

/* `words` ends with NULL. */
static int show_help(char **words, struct error *err)
{
	const struct topic *topic;

	if (help_find(NULL, words[0], &topic, err) < 0)
		return -1;
	if (topic_has_actions(topic) && words[1] && words[1][0] != '-' &&
	    help_find(topic, words[1], &topic, err) < 0)
		return -1;
	help_topic(topic, stdout);
	return 0;
}

static int dispatch(int argc, char **argv, const struct command *commands, size_t count,
		    int (*otherwise)(int argc, char **argv, struct error *err), struct error *err)
{
	const struct topic *topic;

	if (argc == 0 || is_help(argv[0]) || (streq(argv[0], "help") && argc == 1)) {
		help_overview(argc ? stdout : stderr);
		return argc ? 0 : EXIT_TROUBLE;
	}
	if (streq(argv[0], "--version") || streq(argv[0], "-v") || streq(argv[0], "version"))
		return puts("ranproof " RANPROOF_VERSION) < 0 ? EXIT_TROUBLE : 0;
	if (argv[0][0] == '-')
		return error_set(
			err, ERR_USAGE,
			"options follow the command, as in `ranproof COMMAND %s`; see --help",
			argv[0]);
	if (streq(argv[0], "help") || asks_for_help(argc, argv))
		return show_help(argv + streq(argv[0], "help"), err);
	for (size_t i = 0; i < count; i++)
		if (streq(commands[i].name, argv[0]))
			return commands[i].run(argc, argv, err);
	if (help_find(NULL, argv[0], &topic, err) < 0)
		return -1;
	if (!otherwise)
		return error_set(err, ERR_USAGE, "run `ranproof %s` instead", argv[0]);
	return otherwise(argc, argv, err);
}

int command_main(int argc, char **argv, const struct command *commands, size_t count,
		 int (*otherwise)(int argc, char **argv, struct error *err))
{
	struct error err;
	int status;

	signal(SIGPIPE, SIG_IGN);
	status = dispatch(argc - 1, argv + 1, commands, count, otherwise, &err);
	if (status >= 0 && fflush(stdout) != 0)
		status = error_sys(&err, "cannot write");
	if (status < 0)
		print_coloured_note(STYLE_RED, "%s", err.message);
	return status < 0 ? EXIT_TROUBLE : status;
}

int command_act(int argc, char **argv, const struct command *actions, size_t count,
		struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for (size_t i = 0; i < count; i++) {
		if (streq(actions[i].name, argv[1]))
			return actions[i].run(argc - 1, argv + 1, err);
		list_add(&known, actions[i].name);
	}
	hint = spelling_hint(argv[1] ? argv[1] : "", &known);
	return error_set(err, ERR_USAGE, "`ranproof %s` needs an action; %s", argv[0], hint);
}

static const char *dashes(const struct flag *flag)
{
	return flag->name[1] ? "--" : "-";
}

static int set_flag(const struct flag *flag, const char *text, struct error *err)
{
	int64_t *number = flag->value;

	if (flag->type == FLAG_TEXT && *(char **)flag->value)
		return error_set(err, ERR_USAGE, "--%s is given twice", flag->name);
	if (flag->type == FLAG_TEXT)
		replace_string(flag->value, text);
	if (flag->type == FLAG_LIST)
		list_add(flag->value, text);
	if (flag->type == FLAG_NUMBER && (!parse_number(text, INT32_MAX, number) || !*number))
		return error_set(err, ERR_USAGE, "--%s takes a whole number above 0, not '%s'",
				 flag->name, text);
	if (flag->type == FLAG_DURATION && (!parse_duration(text, number) || !*number))
		return error_set(
			err, ERR_USAGE,
			"--%s takes a duration with its unit, such as 30s or 10m, not '%s'",
			flag->name, text);
	if (flag->type == FLAG_SIZE && (!parse_size(text, number) || !*number))
		return error_set(err, ERR_USAGE, "--%s takes a size, such as 64M or 2GiB, not '%s'",
				 flag->name, text);
	return 0;
}

static int unknown_flag(const char *typed, const struct flag *flags, struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for (; flags->name; flags++)
		list_addf(&known, "%s%s", dashes(flags), flags->name);
	hint = spelling_hint(typed, &known);
	return error_set(err, ERR_USAGE, "unknown option '%s'; %s", typed, hint);
}

/* Returns how many words the flag took. */
static int parse_flag(char **argv, const struct flag *flags, struct error *err)
{
	const char *equals = strchr(argv[0], '=');
	auto_free char *typed = pair_name(argv[0]);
	const struct flag *flag = flags;

	while (flag->name && !streq(after_prefix(typed, dashes(flag)), flag->name))
		flag++;
	if (!flag->name)
		return unknown_flag(typed, flags, err);
	if (flag->type == FLAG_SWITCH) {
		*(bool *)flag->value = true;
		return equals ? error_set(err, ERR_USAGE, "%s takes no value", typed) : 1;
	}
	if (!equals && (!argv[1] || after_prefix(argv[1], "--")))
		return error_set(err, ERR_USAGE, "%s needs a value", typed);
	if (set_flag(flag, equals ? equals + 1 : argv[1], err) < 0)
		return -1;
	return equals ? 1 : 2;
}

int flags_parse(int argc, char **argv, const struct flag *flags, struct list *words,
		struct error *err)
{
	bool only_words = false;

	for (int i = 1, taken; i < argc; i += taken) {
		taken = 1;
		if (!only_words && streq(argv[i], "--"))
			only_words = true;
		else if (!only_words && argv[i][0] == '-' && argv[i][1])
			taken = parse_flag(argv + i, flags, err);
		else if (words)
			list_add(words, argv[i]);
		else
			return error_set(err, ERR_USAGE, "unexpected '%s'; see --help", argv[i]);
		if (taken < 0)
			return -1;
	}
	return 0;
}
