#include "cli/help.h"

#include <string.h>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/style.h"

#define WIDTH 80
#define COMMAND_COLUMN 14
#define OPTION_COLUMN 28

/* Finishes a line that has reached `column`, and continues under that on as many as it takes. */
static void print_wrapped(FILE *out, int column, const char *text)
{
	auto_list struct list words = { 0 };
	int at = column;

	list_split(&words, text, " ");
	for (size_t i = 0; i < words.len; i++) {
		if (i && at + 1 + (int)strlen(words.items[i]) > WIDTH)
			at = fprintf(out, "\n%*s", column, "") - 1;
		at += fprintf(out, "%s%s", at > column ? " " : "", words.items[i]);
	}
	fputc('\n', out);
}

static void print_heading(FILE *out, const char *text)
{
	fputc('\n', out);
	print_styled(out, STYLE_BOLD, text);
	fputc('\n', out);
}

static void print_row(FILE *out, int column, const char *name, const char *text)
{
	print_wrapped(out, fprintf(out, "  %-*s  ", column - 4, name), text);
}

void help_overview(FILE *out)
{
	static const char *const headings[] = {
		[GROUP_RUN] = "Run things:",
		[GROUP_CLIENT] = "Use a service:",
		[GROUP_OPERATOR] = "Operate one:",
	};

	fputs("ranproof runs untrusted commands, and says truthfully what happened.\n", out);
	print_heading(out, "Usage:");
	fputs("  ranproof COMMAND [OPTIONS]\n  ranproof --version\n", out);
	for (size_t group = 0; group < COUNT(headings); group++) {
		print_heading(out, headings[group]);
		for_topics(topic)
			if (topic->group == group && topic_under(topic, NULL))
				print_row(out, COMMAND_COLUMN, topic->name, topic->summary);
	}
	fputs("\n`ranproof COMMAND --help` says more, with examples.\n", out);
}

static void print_description(const struct topic *topic, FILE *out)
{
	auto_list struct list forms = { 0 }, paragraphs = { 0 };

	list_split(&forms, topic->usage, "\n");
	list_split(&paragraphs, topic->about ? topic->about : "", "\n");
	fprintf(out, "%s.\n", topic->summary);
	print_heading(out, "Usage:");
	for (size_t i = 0; i < forms.len; i++)
		print_wrapped(out, fprintf(out, "  ranproof %s ", topic->name), forms.items[i]);
	for (size_t i = 0; i < paragraphs.len; i++) {
		fputc('\n', out);
		print_wrapped(out, 0, paragraphs.items[i]);
	}
}

void help_topic(const struct topic *topic, FILE *out)
{
	print_description(topic, out);
	if (topic_has_actions(topic))
		print_heading(out, "Actions:");
	for_topics(action)
		if (topic_under(action, topic))
			print_row(out, COMMAND_COLUMN, topic_under(action, topic), action->summary);
	if (topic->options)
		print_heading(out, "Options:");
	for_options(option, topic) {
		auto_free char *form =
			xasprintf("--%s %s", option->name, option->value ? option->value : "");

		print_row(out, OPTION_COLUMN, form, option->meaning);
	}
	print_heading(out, "Examples:");
	for (const struct topic_example *example = topic->examples; example->command; example++)
		fprintf(out, "  %s# %s%s\n  %s\n", style(out, STYLE_DIM), example->purpose,
			style(out, STYLE_PLAIN), example->command);
}

int help_find(const struct topic *parent, const char *word, const struct topic **topic,
	      struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for_topics(each) {
		const char *name = topic_under(each, parent);

		if (streq(name, word)) {
			*topic = each;
			return 0;
		}
		if (name)
			list_add(&known, name);
	}
	hint = spelling_hint(word ? word : "", &known);
	if (parent)
		return error_set(err, ERR_USAGE, "`ranproof %s` needs an action; %s", parent->name,
				 hint);
	return error_set(err, ERR_USAGE, "unknown command '%s'; %s", word, hint);
}
