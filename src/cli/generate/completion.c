/* Each script is a table that is written here, and fixed code from the files beside this one. */
#include <string.h>

#include "base/text.h"
#include "cli/generate/generate.h"

extern const char completion_code_bash[], completion_code_zsh[], completion_code_fish[];

/* Adds text that is to stand in single quotes, with a backslash before each of `special`. */
static void add_quoted(struct buf *out, const char *text, const char *special)
{
	for (; *text; text++) {
		if (strchr(special, *text))
			buf_putc(out, '\\');
		if (*text == '\'')
			buf_puts(out, "'\\''");
		else
			buf_putc(out, *text);
	}
}

static void each_level(struct buf *out, void (*add)(struct buf *out, const struct topic *topic))
{
	add(out, NULL);
	for_topics(topic)
		add(out, topic);
}

static const char *name_of(const struct topic *topic)
{
	return topic ? topic->name : "";
}

static void add_bash_level(struct buf *out, const struct topic *topic)
{
	buf_printf(out, "\t'%s')\n\t\tactions=(", name_of(topic));
	for_topics(action)
		if (topic_under(action, topic))
			buf_printf(out, " %s", topic_under(action, topic));
	buf_puts(out, " )\n\t\toptions=( [--help]=''");
	if (!topic)
		buf_puts(out, " [--version]=''");
	for_options(option, topic)
		buf_printf(out, " [--%s]='%s%s'", option->name, option->choices ? "one of " : "",
			   option->choices ? option->choices
			   : option->value ? option->value
					   : "");
	buf_puts(out, " ) ;;\n");
}

void completion_bash(struct buf *out)
{
	buf_printf(out, "%s\n_ranproof_level() {\n\tcase $1 in\n", completion_code_bash);
	each_level(out, add_bash_level);
	buf_puts(out, "\t*) actions=() options=() ;;\n\tesac\n}\n");
}

static void add_zsh_option(struct buf *out, const struct topic_option *option)
{
	buf_printf(out, "\t\tspecs+=('%s--%s%s[",
		   ends_with(option->meaning, "can be repeated") ? "*" : "", option->name,
		   option->value ? "=" : "");
	add_quoted(out, option->meaning, "[]:");
	buf_putc(out, ']');
	if (option->value) {
		buf_putc(out, ':');
		add_quoted(out, option->value, ":");
		buf_putc(out, ':');
	}
	if (option->choices) {
		buf_putc(out, '(');
		add_quoted(out, option->choices, ":");
		buf_putc(out, ')');
	} else if (option->value) {
		buf_puts(out, streq(option->value, "FILE")   ? "_files"
			      : streq(option->value, "DIR")  ? "_files -/"
			      : streq(option->value, "TASK") ? "_ranproof_tasks"
							     : " ");
	}
	buf_puts(out, "')\n");
}

static void add_zsh_level(struct buf *out, const struct topic *topic)
{
	buf_printf(out, "\t'%s')\n", name_of(topic));
	for_topics(action) {
		if (!topic_under(action, topic))
			continue;
		buf_printf(out, "\t\tactions+=('%s:", topic_under(action, topic));
		add_quoted(out, action->summary, "");
		buf_puts(out, "')\n");
	}
	for_options(option, topic)
		add_zsh_option(out, option);
	buf_puts(out, "\t\t;;\n");
}

void completion_zsh(struct buf *out)
{
	buf_puts(out, "#compdef ranproof\n\n_ranproof_level() {\n\tcase $1 in\n");
	each_level(out, add_zsh_level);
	buf_printf(out, "\tesac\n}\n\n%s", completion_code_zsh);
}

static void end_fish_line(struct buf *out, const char *description)
{
	buf_puts(out, " -d '");
	add_quoted(out, description, "\\");
	buf_puts(out, "'\n");
}

static void add_fish_level(struct buf *out, const struct topic *topic)
{
	for_topics(action) {
		if (!topic_under(action, topic))
			continue;
		buf_printf(out, "complete -c ranproof -n '__ranproof_at %s' -f -a %s",
			   name_of(topic), topic_under(action, topic));
		end_fish_line(out, action->summary);
	}
	for_options(option, topic) {
		buf_printf(out, "complete -c ranproof -n '__ranproof_within %s' -l %s", topic->name,
			   option->name);
		if (option->choices)
			buf_printf(out, " -x -a '%s'", option->choices);
		else if (option->value)
			buf_puts(out, streq(option->value, "FILE") ? " -r"
				      : streq(option->value, "DIR")
					      ? " -x -a '(__fish_complete_directories)'"
				      : streq(option->value, "TASK") ? " -x -a '(__ranproof_tasks)'"
								     : " -x");
		end_fish_line(out, option->meaning);
	}
}

void completion_fish(struct buf *out)
{
	buf_puts(out, completion_code_fish);
	each_level(out, add_fish_level);
}
