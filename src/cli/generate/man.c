#include <ctype.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "cli/generate/generate.h"

#define SOURCE_WIDTH 72

extern const char man_overview[];

char *man_name(const struct topic *topic)
{
	char *name = topic ? xasprintf("ranproof %s", topic->name) : xstrdup("ranproof");

	for (char *space; (space = strchr(name, ' '));)
		*space = '-';
	return name;
}

/* Left alone, these would be typeset as hyphens and curly quotes, which cannot be pasted. */
static void add_escaped(struct buf *out, const char *text)
{
	static const char special[] = "\\-'`^~\"";
	static const char *const escapes[] = { "\\e",   "\\-",   "\\(aq", "\\(ga",
					       "\\(ha", "\\(ti", "\\(dq" };

	if (text[0] == '.')
		buf_puts(out, "\\&");
	for (; *text; text++) {
		const char *found = strchr(special, *text);

		if (found)
			buf_puts(out, escapes[found - special]);
		else
			buf_putc(out, *text);
	}
}

static void add_line(struct buf *out, const char *before, const char *text, const char *after)
{
	buf_puts(out, before);
	add_escaped(out, text);
	buf_printf(out, "%s\n", after);
}

static void add_prose(struct buf *out, const char *text)
{
	auto_list struct list words = { 0 };
	size_t line = out->len;

	list_split(&words, text, " ");
	for (size_t i = 0; i < words.len; i++) {
		auto_buf struct buf word = { 0 };

		add_escaped(&word, words.items[i]);
		if (i && out->len - line + word.len > SOURCE_WIDTH) {
			buf_putc(out, '\n');
			line = out->len;
		}
		buf_printf(out, "%s%s", out->len > line ? " " : "", word.data);
	}
	buf_putc(out, '\n');
}

static void add_description(struct buf *out, const struct topic *topic)
{
	auto_list struct list forms = { 0 }, paragraphs = { 0 };

	list_split(&forms, topic->usage, "\n");
	list_addf(&paragraphs, "%s.", topic->summary);
	list_split(&paragraphs, topic->about ? topic->about : "", "\n");
	for (size_t i = 0; i < forms.len; i++) {
		add_line(out, i ? ".br\n.B ranproof " : ".SH SYNOPSIS\n.B ranproof ", topic->name,
			 "");
		add_prose(out, forms.items[i]);
	}
	for (size_t i = 0; i < paragraphs.len; i++) {
		buf_puts(out, i ? ".PP\n" : ".SH DESCRIPTION\n");
		add_prose(out, paragraphs.items[i]);
	}
}

static void add_commands(struct buf *out, const struct topic *parent)
{
	buf_puts(out, ".SH COMMANDS\n");
	for_topics(topic) {
		auto_free char *name = man_name(topic);

		if (!topic_under(topic, parent))
			continue;
		add_line(out, ".TP\n.BR ", name, " (1)");
		add_prose(out, topic->summary);
	}
}

static void add_options(struct buf *out, const struct topic *topic)
{
	buf_puts(out, ".SH OPTIONS\n");
	for_options(option, topic) {
		add_line(out, ".TP\n\\fB\\-\\-", option->name, option->value ? "\\fR \\c" : "\\fR");
		if (option->value)
			add_line(out, "\\fI", option->value, "\\fR");
		add_prose(out, option->meaning);
	}
}

static void add_examples(struct buf *out, const struct topic *topic)
{
	for (const struct topic_example *example = topic->examples; example->command; example++) {
		add_line(out, example == topic->examples ? ".SH EXAMPLES\n" : ".PP\n",
			 example->purpose, ":");
		add_line(out, ".IP\n.EX\n", example->command, "\n.EE");
	}
}

void man_page(struct buf *out, const struct topic *topic)
{
	auto_free char *name = man_name(topic), *title = xstrdup(name);

	for (char *letter = title; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	add_line(out, ".TH ", title,
		 " 1 " RANPROOF_DATE " \"ranproof " RANPROOF_VERSION "\" \"ranproof manual\"");
	add_line(out, ".nh\n.ad l\n.SH NAME\n", name, " \\-");
	add_prose(out, topic ? topic->summary : "run untrusted commands, and say what happened");
	if (!topic) {
		buf_puts(out, man_overview);
		add_commands(out, NULL);
		return;
	}
	add_description(out, topic);
	if (topic_has_actions(topic))
		add_commands(out, topic);
	if (topic->options)
		add_options(out, topic);
	add_examples(out, topic);
	buf_puts(out, ".SH SEE ALSO\n.BR ranproof (1)\n");
}
