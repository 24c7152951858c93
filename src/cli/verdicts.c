#include "cli/verdicts.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/command.h"
#include "cli/style.h"

#define NAMES_SHOWN 3
#define MAX_ID_WIDTH 40

static const struct look {
	const char *verdict, *mark, *colour;
	int status;
} looks[] = {
	{ "fixes", "✓", "1;32", 0 },       { "passes", "✓", "32", 0 },
	{ "still_fails", "✗", "31", 1 },   { "breaks", "✗", "1;31", 1 },
	{ "flaky", "~", "33", 1 },         { "does_not_apply", "-", "33", 1 },
	{ NULL, "?", "33", EXIT_TROUBLE },
};

static const struct look *look_of(const json_t *verdict)
{
	const struct look *look = looks;

	while (look->verdict && !streq(look->verdict, json_text_at(verdict, "verdict")))
		look++;
	return look;
}

/* A test's name is the command's output, so it may not drive the terminal or start a row. */
static void add_plain(struct buf *out, const char *text)
{
	size_t start = out->len;

	terminal_strip(out, text ? text : "", text ? strlen(text) : 0);
	for (size_t i = start; i < out->len; i++)
		if (out->data[i] == '\n' || out->data[i] == '\t')
			out->data[i] = ' ';
}

static void add_clause(struct buf *out, const char *text)
{
	buf_puts(out, out->len ? "; " : "");
	add_plain(out, text);
}

static void add_tests(struct buf *out, const json_t *verdict, const char *key, const char *words)
{
	const json_t *names = json_at(json_at(verdict, "tests"), key);
	int64_t count = json_number_at(json_at(verdict, "counts"), key);

	if (json_array_size(names) == 0)
		return;
	add_clause(out, words);
	for (size_t i = 0; i < MIN(json_array_size(names), NAMES_SHOWN); i++) {
		buf_puts(out, i ? ", " : ": ");
		add_plain(out, json_string_value(json_array_get(names, i)));
	}
	if (count > NAMES_SHOWN)
		buf_printf(out, " and %d more", (int)count - NAMES_SHOWN);
}

static void add_details(struct buf *out, const json_t *verdict)
{
	const json_t *warning;
	size_t i;

	if (json_text_at(verdict, "reason.message") &&
	    !streq(json_text_at(verdict, "reason.code"), "tests_missing"))
		add_clause(out, json_text_at(verdict, "reason.message"));
	add_tests(out, verdict, "broken", "broken");
	add_tests(out, verdict, "flaky", "flaky");
	add_tests(out, verdict, "missing", "missing or skipped");
	add_tests(out, verdict, "fixed", "fixed");
	add_tests(out, verdict, "still_failing", "still failing");
	json_array_foreach(json_at(verdict, "warnings"), i, warning) {
		buf_puts(out, out->len ? " [" : "[");
		add_plain(out, json_string_value(warning));
		buf_putc(out, ']');
	}
}

static void print_row(const json_t *verdict, int id_width, bool coloured)
{
	const struct look *look = look_of(verdict);
	auto_buf struct buf id = { 0 }, word = { 0 }, details = { 0 };

	add_plain(&id, json_text_at(verdict, "id"));
	add_plain(&word, json_text_at(verdict, "verdict"));
	add_details(&details, verdict);
	printf("%-*s  ", id_width, buf_text(&id));
	if (coloured)
		printf("\033[%sm", look->colour);
	printf("%s %-*s%s", look->mark, details.len ? 16 : 0, buf_text(&word),
	       coloured ? "\033[m" : "");
	puts(buf_text(&details));
}

void verdicts_print(const json_t *run)
{
	const json_t *verdicts = json_at(run, "verdicts"), *verdict;
	bool coloured = has_colour(stdout);
	size_t width = strlen("FIX"), i;

	json_array_foreach(verdicts, i, verdict)
		width = MAX(width, MIN(json_string_length(json_at(verdict, "id")), MAX_ID_WIDTH));
	printf("%-*s  %-18s%s\n", (int)width, "FIX", "VERDICT", "DETAILS");
	json_array_foreach(verdicts, i, verdict)
		print_row(verdict, (int)width, coloured);
}

int verdicts_status(const json_t *run)
{
	const json_t *verdicts = json_at(run, "verdicts"), *verdict;
	int status = json_array_size(verdicts) ? 0 : EXIT_TROUBLE;
	size_t i;

	json_array_foreach(verdicts, i, verdict)
		status = MAX(status, look_of(verdict)->status);
	return status;
}
