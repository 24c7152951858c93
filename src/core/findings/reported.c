#include "findings/reported.h"

#include <ctype.h>
#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "findings/assertion.h"
#include "findings/excerpt.h"
#include "findings/trace.h"

#define COMPARED_BYTES 60

/* A test's own name, without its class, suite or package. */
static const char *last_name(const char *name)
{
	static const char *const separators[] = { "::", " > ", " › " };

	for (size_t i = 0; i < COUNT(separators); i++)
		for (const char *at; (at = strstr(name, separators[i]));)
			name = at + strlen(separators[i]);
	return name;
}

static bool is_part_of_name(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '/';
}

bool reported_owns(const struct failure *failure, const struct diagnostic *diagnostic)
{
	const char *heading = diagnostic->test, *name = heading ? last_name(failure->name) : "";
	const char *at = *name ? strstr(heading, name) : NULL;

	for (int tries = 0; at && tries < 4; tries++, at = strstr(at + 1, name))
		if ((at == heading || !is_part_of_name(at[-1])) &&
		    !is_part_of_name(at[strlen(name)]))
			return true;
	return false;
}

/* Whether the report's trace goes through the location's file, but not through its line. */
static bool is_elsewhere(const struct failure *failure, const struct location *location)
{
	const char *slash = location->path ? strrchr(location->path, '/') : NULL;
	const char *name = slash ? slash + 1 : location->path;
	bool named = false;

	for (const char *at = name ? failure->details : NULL; at && (at = strstr(at, name));) {
		at += strlen(name);
		if (!take_prefix(&at, ":") && !take_prefix(&at, "\", line "))
			continue;
		if (take_number(&at) == location->line)
			return false;
		named = true;
	}
	return named;
}

bool reported_quotes(const struct failure *failure, const struct diagnostic *diagnostic)
{
	auto_free char *line = xstrndup(diagnostic->message, strcspn(diagnostic->message, "\n"));
	char *colon = strstr(line, ": "), *words = colon ? colon + 2 : line;
	size_t plain = strcspn(words, "'\"\\");

	/* A report may leave out the exception's type, and may escape quotes. */
	if (plain >= 12)
		words[plain] = '\0';
	if (strlen(words) > COMPARED_BYTES)
		words[COMPARED_BYTES] = '\0';
	return ((failure->message && strstr(failure->message, words)) ||
		(failure->details && strstr(failure->details, words))) &&
	       !is_elsewhere(failure, &diagnostic->location);
}

/* Any text of a report, as bounded and clean lines. */
static struct passage read_text(struct transcript *transcript, const char *text)
{
	auto_buf struct buf excerpt = { 0 };

	if (text)
		excerpt_add(&excerpt, &(struct buf){ (char *)text, strlen(text) });
	transcript_read(transcript, buf_text(&excerpt));
	return (struct passage){ transcript->lines, transcript->count };
}

static char *only_words(const char *text, size_t max)
{
	auto_buf struct buf out = { 0 };

	for (; *text && out.len < max; text++)
		if (isalnum((unsigned char)*text) || *text & 0x80)
			buf_putc(&out, *text);
	return xstrdup(buf_text(&out));
}

/* Only words count: an XML attribute may have lost its newlines, and YAML adds quotes. */
static bool repeats(const struct buf *text, const struct buf *part)
{
	auto_free char *whole = only_words(buf_text(text), SIZE_MAX);
	auto_free char *start = only_words(buf_text(part), COMPARED_BYTES);

	return strstr(whole, start);
}

static void add_assertion(struct buf *out, struct passage message, struct passage details)
{
	auto_buf struct buf brief = { 0 }, full = { 0 };
	bool exception = assertion_add(&full, details);

	assertion_add(&brief, message);
	/* A message that reads like a summary or a frame is the message all the same. */
	if (!brief.len && message.count && *message.lines[0].text)
		buf_printf(&brief, "%s\n", skip_blanks(message.lines[0].text));
	if (full.len && repeats(&full, &brief))
		buf_puts(out, buf_text(&full));
	else if (repeats(&brief, &full))
		buf_puts(out, buf_text(&brief));
	else
		buf_printf(out, "%s%s", buf_text(exception ? &full : &brief),
			   buf_text(exception ? &brief : &full));
}

/* The test's first error in the output, with a place if any has one; or NULL. */
static const struct diagnostic *in_output(const struct diagnostics *diagnostics,
					  const struct failure *failure, const char *package)
{
	const struct diagnostic *best = NULL;

	for (size_t i = 0; i < diagnostics->count; i++) {
		const struct diagnostic *each = &diagnostics->items[i];
		const char *its_package = diagnostics->output.lines[each->at].go_package;

		if (package && its_package && !streq(package, its_package))
			continue;
		if (each->severity >= SEVERITY_ERROR &&
		    (!best || (!best->location.path && each->location.path)) &&
		    reported_owns(failure, each))
			best = each;
	}
	return best;
}

struct location reported_explain(const struct step_output *step,
				 const struct diagnostics *diagnostics,
				 const struct failure *failure, struct buf *message)
{
	const char *separator = strstr(failure->name, "::");
	auto_free char *package =
		separator ? xstrndup(failure->name, (size_t)(separator - failure->name)) : NULL;
	const struct resolver resolver = { step, &diagnostics->output, package };
	auto_free char *file = failure->file ? resolve_path(&resolver, failure->file, NULL) : NULL;
	auto_transcript struct transcript message_lines = { 0 }, details_lines = { 0 };
	struct passage brief = read_text(&message_lines, failure->message),
		       details = read_text(&details_lines, failure->details);
	struct location location = trace_locate(&resolver, details, file ? file : "");
	const struct diagnostic *printed;

	if (!assertion_add_doctest(message, details))
		add_assertion(message, brief, details);
	if (!location.path)
		location = trace_locate(&resolver, brief, file ? file : "");
	if (!location.path && file && failure->line > 0)
		location = (struct location){ steal(file), failure->line };
	if ((!message->len || !location.path) &&
	    (printed = in_output(diagnostics, failure, package))) {
		if (!message->len)
			buf_puts(message, printed->message);
		if (!location.path) {
			location = printed->location;
			location.path = xstrdup(location.path);
		}
	}
	return location.path ? location : (struct location){ steal(file) };
}
