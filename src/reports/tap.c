/* The Test Anything Protocol, with its indented subtests and its blocks of YAML. */
#include <string.h>
#include <strings.h>

#include "base/lines.h"
#include "base/text.h"
#include "base/utf8.h"
#include "reports/test_report.h"
#include "wire/job.h"

#define MAX_DEPTH 32
#define INDENT 4
#define MAX_LINE 2048
#define MAX_DETAILS 8192

/* The tests at one indentation, since the last one above them. */
struct level {
	char *subtest; /* the name announced for the test whose result comes next */
	int count;
	bool failed;
};

struct tap {
	struct test_report *report;
	struct level levels[MAX_DEPTH + 1];
	int planned; /* -1 until the plan is seen */
	bool bailed_out;

	/* The last test is held back, as what follows it may say why it failed. */
	struct buf name, details;
	struct test test;
	size_t indent;
	bool held, in_yaml, after_test;
};

static void report_held_test(struct tap *self)
{
	struct failure failure = { .details =
					   self->details.len ? buf_steal(&self->details) : NULL };

	self->test.name = self->name.data;
	if (self->held)
		test_report_add_test(self->report, self->test, &failure);
	failure_release(&failure);
	self->held = false;
}

/* Adds the description to the name, and returns the directive after it. */
static const char *read_description(const char *text, struct buf *name)
{
	size_t start = name->len;

	for (; *text && *text != '#'; text++) {
		text += text[0] == '\\' && (text[1] == '#' || text[1] == '\\');
		buf_putc(name, *text);
	}
	while (name->len > start && name->data[name->len - 1] == ' ')
		buf_resize(name, name->len - 1);
	return text + strspn(text, "# ");
}

static void read_test(struct tap *self, const char *text, size_t depth, bool ok)
{
	struct level *level = &self->levels[depth], *below = level + 1;
	const char *directive;
	size_t start;

	report_held_test(self);
	buf_resize(&self->name, 0);
	for (size_t i = 0; i < depth; i++)
		if (self->levels[i].subtest)
			buf_printf(&self->name, "%s > ", self->levels[i].subtest);
	start = self->name.len;
	text += strspn(text, " ");
	take_number(&text);
	text += strspn(text, " ");
	take_prefix(&text, "- ");
	directive = read_description(text, &self->name);
	level->count++;
	if (self->name.len == start)
		buf_printf(&self->name, "test %d", level->count);

	self->test.status = ok ? TEST_PASSED : TEST_FAILED;
	if (strncasecmp(directive, "skip", 4) == 0 || strncasecmp(directive, "todo", 4) == 0)
		self->test.status = TEST_SKIPPED;
	/* A suite counts only if it failed, and none of its tests shows that. */
	self->test.stands_in = below->count || after_prefix(text, SANDBOX_WORKSPACE "/");
	self->held = !below->count || (self->test.status == TEST_FAILED && !below->failed);
	level->failed |= self->test.status == TEST_FAILED;
	replace_string(&level->subtest, NULL);
	below->count = 0;
	below->failed = false;
}

static void note_detail(struct tap *self, const char *text)
{
	if (self->held && self->test.status == TEST_FAILED && self->details.len < MAX_DETAILS)
		buf_printf(&self->details, "%s\n", text);
}

static bool take_word(const char **text, const char *word)
{
	const char *rest = after_prefix(*text, word);

	return rest && (!*rest || *rest == ' ') && take_prefix(text, word);
}

static void read_line(struct tap *self, const char *line)
{
	size_t indent = strspn(line, " "), depth = indent / INDENT;
	const char *text = line + indent;
	bool after_test = self->after_test, ok;

	self->after_test = false;
	if (self->in_yaml && (indent > self->indent || !*text)) {
		self->in_yaml = !streq(text, "...") || indent > self->indent + 2;
		if (self->in_yaml && !after_prefix(text, "duration_ms:"))
			note_detail(self, text);
		return;
	}
	self->in_yaml = after_test && indent > self->indent && streq(text, "---");
	if (depth >= MAX_DEPTH || indent % INDENT)
		return;
	if ((ok = take_word(&text, "ok")) || take_word(&text, "not ok")) {
		read_test(self, text, depth, ok);
		self->after_test = true;
		self->indent = indent;
	} else if (take_prefix(&text, "# Subtest: ")) {
		replace_string(&self->levels[depth].subtest, text);
	} else if (take_prefix(&text, "#")) {
		note_detail(self, text + strspn(text, " "));
	} else if (depth == 0 && take_prefix(&text, "1..")) {
		self->planned = take_number(&text);
	} else if (after_prefix(text, "Bail out!")) {
		self->bailed_out = true;
	}
}

void tap_read(struct test_report *report, const struct buf *file)
{
	struct tap self = { report, .planned = -1 };
	size_t first = after_prefix(buf_text(file), UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	char line[MAX_LINE];

	for (size_t at = first, len; at < file->len; at += len + 1) {
		const char *start = file->data + at, *end = memchr(start, '\n', file->len - at);
		size_t kept;

		len = end ? (size_t)(end - start) : file->len - at;
		kept = len - (len && start[len - 1] == '\r');
		/* A directive comes last, so a long line loses its middle. */
		if (kept >= MAX_LINE) {
			memcpy(line + MAX_LINE / 2, start + kept - (MAX_LINE / 2 - 1),
			       MAX_LINE / 2 - 1);
			memcpy(line, start, MAX_LINE / 2);
			kept = MAX_LINE - 1;
		} else {
			memcpy(line, start, kept);
		}
		line[kept] = '\0';
		read_line(&self, line);
	}
	report_held_test(&self);
	if (self.planned >= 0 || self.levels[0].count || self.levels[1].count) {
		report->found = true;
		if (self.bailed_out || self.planned != self.levels[0].count)
			report->problem = "stops short of its plan";
	}
	for (size_t i = 0; i < MAX_DEPTH; i++)
		free(self.levels[i].subtest);
	buf_release(&self.name);
	buf_release(&self.details);
}
