/* The Test Anything Protocol: documents, their plans and subtests, and the names of their tests. */
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"
#include "reports/mocha.h"
#include "reports/reader.h"
#include "reports/tap_point.h"
#include "wire/job.h"

#define MAX_DEPTH 32
#define INDENT 4
#define SEPARATOR " > "
#define AVA_SEPARATOR " › "

/* The results at one indentation, since the last one above them. */
struct level {
	struct buf subtest;   /* the name announced for the result that comes next */
	const char *buffered; /* that result, if it came before its subtests with a "{" */
	int count, planned;
	bool has_plan, failed;
};

/* One run of one producer. A script may print several. */
struct document {
	struct test_report before;
	int *numbers; /* of its results at the top level */
	size_t number_count;
	bool has_version, plan_first, has_totals, bailed_out;
	bool starts_at_one, has_subtests, lacks_durations;
};

struct tap {
	struct test_report *report;
	const struct lines *lines;
	bool numbers_required, saw_numbered, saw_unnumbered, inconsistent;
	struct document document;
	struct level levels[MAX_DEPTH + 1];
	struct buf script;   /* the file that prove is running */
	struct buf heading;  /* the comment in which tape named the test */
	struct buf comments; /* since the last result */

	/* The last result is held back, as what follows it may say why it failed. */
	struct tap_point point;
	struct buf name, preceding;
	size_t indent, own_name; /* where its description starts in `name` */
	bool held, is_parent, child_failed;
	enum {
		AFTER_OTHER,
		AFTER_POINT,
		IN_YAML,
		IN_TEXT
	} state;
};

/* ava names a hook "FILE › before hook" or "FILE › afterEach hook for TEST". */
static const char *find_ava_hook(const char *text)
{
	static const char *const kinds[] = {
		"before", "beforeEach", "after", "after.always", "afterEach", "afterEach.always",
	};
	const char *end = strstr(text, " hook"), *start = end;

	if (!end || (!streq(end, " hook") && !after_prefix(end, " hook for ")))
		return NULL;
	while (start > text && start[-1] != ' ')
		start--;
	if (start > text && ((size_t)(start - text) < strlen(AVA_SEPARATOR) ||
			     !after_prefix(start - strlen(AVA_SEPARATOR), AVA_SEPARATOR)))
		return NULL;
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (after_prefix(start, kinds[i]) == end)
			return start;
	return NULL;
}

/* The file of which ava says that it crashed or has no tests; or NULL. The caller frees it. */
static char *find_ava_file(const char *text)
{
	const char *end = text + strcspn(text, " ");

	if (after_prefix(end, " exited with a non-zero exit code") ||
	    after_prefix(end, " exited due to "))
		return xstrndup(text, (size_t)(end - text));
	return take_prefix(&text, "No tests found in ") ? xstrndup(text, strcspn(text, ",")) : NULL;
}

/* ava names an uncaught exception as it would print it, and bats a hook by its function. */
static bool is_error_or_bats_hook(const struct tap_point *point, const char *text)
{
	static const char *const hooks[] = {
		"setup_file failed", "teardown_file failed", "setup_suite",
		"teardown_suite",    "bats-gather-tests",
	};
	const char *kind = tap_point_value(point, TAP_NAME), *rest = after_prefix(text, kind);

	if (*kind && rest && after_prefix(rest, ": ") && !point->values[TAP_FAILURE_TYPE].len)
		return true;
	return after_prefix(text, "Exited because no new tests completed") ||
	       name_index(text, hooks, COUNT(hooks)) >= 0;
}

/* node-tap writes this inside a test that ran out of time, or in place of its file's result. */
static bool is_timeout(const struct tap_point *point)
{
	return point->status == TEST_FAILED && streq(buf_text(&point->description), "timeout!");
}

/* Recognises the results that runners invent. The caller frees the scope and the file. */
static void mark_stand_in(const struct tap *self, struct test *test)
{
	const char *text = test->name + self->own_name, *hook;

	test->stands_in = true;
	if (is_timeout(&self->point)) {
		if (self->own_name)
			test->scope = xstrndup(test->name, self->own_name - strlen(SEPARATOR));
	} else if (self->is_parent || streq(tap_point_value(&self->point, TAP_TYPE), "suite")) {
		test->scope = xstrdup(test->name);
	} else if (after_prefix(text, SANDBOX_WORKSPACE "/") ||
		   self->point.values[TAP_EXIT_CODE].len) {
		test->file = xstrdup(text);
	} else if (test->status != TEST_FAILED) {
		test->stands_in = false;
	} else if ((hook = mocha_find_stand_in(text))) {
		if (hook > text)
			test->scope = xstrndup(test->name, (size_t)(hook - test->name) - 1);
	} else if (self->point.dashed && !self->document.has_subtests &&
		   (hook = find_ava_hook(text))) {
		if (hook > text)
			test->scope = xstrndup(test->name,
					       (size_t)(hook - test->name) - strlen(AVA_SEPARATOR));
	} else {
		test->file = find_ava_file(text);
		test->stands_in = test->file || is_error_or_bats_hook(&self->point, text);
	}
}

/* A suite counts only if it failed for a reason that none of its tests shows. */
static bool counts(const struct tap *self)
{
	const struct tap_point *point = &self->point;
	const char *kind = tap_point_value(point, TAP_FAILURE_TYPE);

	if (!self->is_parent)
		return point->status != TEST_PASSED ||
		       !streq(tap_point_value(point, TAP_TYPE), "suite");
	return point->status == TEST_FAILED && (!self->child_failed || is_timeout(point) ||
						(*kind && !streq(kind, "subtestsFailed")));
}

/*
 * Of a file that crashed, node:test says only "test failed". Its output came before, as comments.
 */
static void describe_crash(const struct tap *self, struct failure *failure)
{
	auto_list struct list lines = { 0 };

	replace_string(&failure->details, self->preceding.data);
	lines_split(&lines, self->preceding.data);
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i], *error = strstr(line, "Error");

		if (error && error < line + strcspn(line, " "))
			replace_string(&failure->message, line);
	}
}

static void add_held_test(struct tap *self)
{
	struct test test = { self->name.data, self->point.status };
	struct failure failure = { 0 };

	if (self->held && counts(self)) {
		mark_stand_in(self, &test);
		if (test.status == TEST_FAILED &&
		    self->report->failure_count < REPORT_MAX_FAILURES) {
			tap_point_describe(&self->point, &failure);
			if (self->point.values[TAP_EXIT_CODE].len && self->preceding.len)
				describe_crash(self, &failure);
		}
		test_report_add_test(self->report, test, &failure);
		free(test.scope);
		free(test.file);
	}
	self->held = false;
}

static void clear_level(struct level *level)
{
	buf_resize(&level->subtest, 0);
	*level = (struct level){ level->subtest };
}

/* Results may come in any order, but each number of the plan comes once. */
static bool numbers_match_plan(const struct document *document)
{
	auto_free bool *seen = xcalloc(document->number_count + 1, sizeof(bool));

	for (size_t i = 0; i < document->number_count; i++) {
		size_t number = document->numbers[i] < 0 ? i + 1 : (size_t)document->numbers[i];

		if (number == 0 || number > document->number_count || seen[number])
			return false;
		seen[number] = true;
	}
	return true;
}

static void check_plan(struct tap *self)
{
	const struct document *document = &self->document;
	const struct level *top = &self->levels[0];
	bool matches = top->count == top->planned;

	self->report->found = true;
	self->inconsistent |= !top->has_plan || !matches;
	/*
	 * Mocha, ava and node:test, which print totals, misnumber the failures that they invent, or
	 * leave them out of the plan.
	 */
	if (document->has_totals)
		matches |= top->failed;
	else
		matches = matches && numbers_match_plan(document);
	if (document->bailed_out || !top->has_plan || top->count < top->planned)
		report_set_cut_short(self->report, "stops short of its plan; see the task's output "
						   "for what stopped the runner");
	else if (!matches)
		report_set_problem(self->report,
				   "has results that do not match its plan; keep what "
				   "tests print out of the report");
}

static void end_document(struct tap *self)
{
	struct document *document = &self->document;

	add_held_test(self);
	if (document->has_version || document->starts_at_one || self->levels[0].has_plan)
		check_plan(self);
	else
		report_restore(self->report, &document->before);
	free(document->numbers);
	*document = (struct document){ *self->report };
	for (size_t i = 0; i <= MAX_DEPTH; i++)
		clear_level(&self->levels[i]);
	buf_resize(&self->heading, 0);
}

/* Whether the document has had its plan, and can have no more results. */
static bool is_over(const struct tap *self)
{
	return self->levels[0].has_plan && (!self->document.plan_first || !self->levels[0].planned);
}

/* `bats --timing` ends every name with " in 12ms". */
static void drop_duration(struct tap *self)
{
	struct buf *name = &self->point.description;
	const char *text = buf_text(name);
	size_t len = name->len;

	if (ends_with(text, "ms"))
		for (len -= 2; len && strchr(DIGITS, text[len - 1]);)
			len--;
	if (len + 2 >= name->len || len < 4 || !after_prefix(text + len - 4, " in "))
		self->document.lacks_durations |= self->point.status == TEST_PASSED;
	else if (self->document.plan_first && !self->document.has_version && !self->point.dashed &&
		 !self->document.lacks_durations)
		buf_resize(name, len - 4);
}

static void add_prefix(struct buf *name, const struct buf *prefix)
{
	if (prefix->len == 0)
		return;
	buf_add(name, prefix->data, MIN(prefix->len, MAX_SUITE_NAME));
	buf_puts(name, SEPARATOR);
}

static void name_test(struct tap *self, size_t depth)
{
	buf_resize(&self->name, 0);
	add_prefix(&self->name, &self->script);
	if (!self->point.dashed)
		add_prefix(&self->name, &self->heading);
	for (size_t i = 0; i < depth; i++)
		add_prefix(&self->name, &self->levels[i].subtest);
	if (is_timeout(&self->point))
		add_prefix(&self->name, &self->levels[depth].subtest);
	self->own_name = self->name.len;
	drop_duration(self);
	if (self->point.description.len)
		buf_puts(&self->name, self->point.description.data);
	else
		buf_printf(&self->name, "test %d", self->levels[depth].count);
}

static void read_point(struct tap *self, const char *text, size_t len, size_t depth)
{
	struct level *level = &self->levels[depth], *below = level + 1;
	const struct tap_point *point = &self->point;

	add_held_test(self);
	tap_point_parse(&self->point, text, len);
	if (point->number < 0 && point->status != TEST_FAILED && self->numbers_required)
		return;
	*(point->number < 0 ? &self->saw_unnumbered : &self->saw_numbered) = true;
	if (is_over(self) ||
	    (depth == 0 && point->number == 1 && level->has_plan && level->count >= level->planned))
		end_document(self);
	if (depth == 0)
		*append(self->document.numbers, self->document.number_count) = point->number;
	self->document.starts_at_one |=
		point->number == 1 && (depth == 0 || self->document.has_subtests);
	level->count++;
	level->failed |= point->status == TEST_FAILED;
	name_test(self, depth);
	if (below->has_plan && below->count < below->planned)
		report_set_cut_short(self->report, STOPPED_EARLY);
	self->held = true;
	self->is_parent = below->count > 0;
	self->child_failed = below->failed;
	self->indent = depth * INDENT;
	self->state = AFTER_POINT;
	buf_resize(&self->preceding, 0);
	buf_add(&self->preceding, self->comments.data, self->comments.len);
	buf_resize(&self->comments, 0);
	buf_resize(&level->subtest, 0);
	level->buffered = NULL;
	clear_level(below);
}

/* A result that ends with "{" comes before its subtests, and is read at the "}" after them. */
static bool open_buffered(struct tap *self, const char *text, size_t depth)
{
	const char *next = line_after(self->lines, text);
	size_t indent = strspn(next, " ");

	if (!ends_with(text, " {") ||
	    (indent != (depth + 1) * INDENT && !streq(next + indent, "}")))
		return false;
	add_held_test(self);
	if (is_over(self))
		end_document(self);
	tap_point_parse(&self->point, text, strlen(text) - 2);
	buf_resize(&self->levels[depth].subtest, 0);
	buf_puts(&self->levels[depth].subtest, buf_text(&self->point.description));
	self->levels[depth].buffered = text;
	return true;
}

static void read_plan(struct tap *self, const char *text, size_t depth)
{
	struct level *level = &self->levels[depth];
	int planned = take_number(&text);

	text += strspn(text, " ");
	if (planned < 0 || (*text && *text != '#'))
		return;
	if (depth == 0 && level->has_plan)
		end_document(self);
	if (depth == 0)
		self->document.plan_first = level->count == 0;
	level->has_plan = true;
	level->planned = planned;
}

static void read_subtest_name(struct tap *self, const char *text, size_t depth)
{
	if (is_over(self))
		end_document(self);
	/* Older producers indent the announcement as far as the subtests. */
	if (depth && !self->levels[depth - 1].subtest.len && !self->levels[depth].count)
		depth--;
	self->document.has_subtests = true;
	buf_resize(&self->levels[depth].subtest, 0);
	tap_read_description(text, strlen(text), &self->levels[depth].subtest);
}

/* Behind a failing test of the same file, node:test tells of this only in a comment. */
static void add_late_error(struct tap *self, const char *comment)
{
	char name[] = "an error after a test ended";
	struct failure failure = { .message = message_from(comment) };

	add_held_test(self);
	test_report_add_test(self->report, (struct test){ name, TEST_FAILED, .stands_in = true },
			     &failure);
}

static void read_comment(struct tap *self, const char *text)
{
	struct document *document = &self->document;
	const char *total = after_prefix(text, "tests ");

	if (total && made_of(total, DIGITS)) {
		document->has_totals = true;
		add_held_test(self);
	}
	if (document->has_subtests &&
	    strstr(text, " generated asynchronous activity after the test ended"))
		add_late_error(self, text);
	/* Only tape has a version, its plan last, no subtests and no dashes. See name_test(). */
	if (document->has_version && !document->plan_first && !document->has_subtests && *text &&
	    *text != ' ') {
		buf_resize(&self->heading, 0);
		buf_puts(&self->heading,
			 after_prefix(text, "TODO ") ? text + strlen("TODO ") : text);
	}
	if (self->held && self->point.status == TEST_FAILED && !self->point.key_indent)
		details_add_line(&self->point.details, text);
	details_add_line(&self->comments, text);
}

/* `prove -v` starts each file with its name and a row of dots. */
static void read_script_name(struct tap *self, const char *text)
{
	size_t len = strcspn(text, " ");
	const char *dots = text + len;

	if (!after_prefix(dots, " ..") || !made_of(dots, ". ") ||
	    !after_prefix(dots - MIN(len, 2), ".t"))
		return;
	end_document(self);
	buf_resize(&self->script, 0);
	buf_add(&self->script, text, len);
}

/* Takes the line if it is YAML under the last result, or text as Mocha writes under a failure. */
static bool read_diagnostic(struct tap *self, const char *line, size_t indent)
{
	const char *text = line + indent;

	if (self->state == AFTER_OTHER || (*text && indent <= self->indent))
		return false;
	if (self->state == AFTER_POINT && streq(text, "---")) {
		self->state = IN_YAML;
	} else if (self->state != IN_YAML) {
		if (self->state == AFTER_POINT &&
		    (self->point.status != TEST_FAILED || indent != self->indent + 2))
			return false;
		self->state = IN_TEXT;
		details_add_line(&self->point.details, line + MIN(indent, self->indent + 2));
	} else if (streq(text, "...") && indent <= MAX(self->indent + 2, self->point.key_indent)) {
		self->state = AFTER_OTHER;
	} else {
		tap_point_add_yaml(&self->point, line);
	}
	return true;
}

static void read_line(struct tap *self, const char *line)
{
	size_t indent = strspn(line, " "), depth = indent / INDENT;
	const char *text = line + indent, *buffered;

	if (read_diagnostic(self, line, indent))
		return;
	self->state = AFTER_OTHER;
	if (depth >= MAX_DEPTH || indent % INDENT)
		return;
	buffered = self->levels[depth].buffered;
	if (tap_is_point(text)) {
		if (!open_buffered(self, text, depth))
			read_point(self, text, strlen(text), depth);
	} else if (buffered && streq(text, "}")) {
		self->levels[depth].buffered = NULL;
		read_point(self, buffered, strlen(buffered) - 2, depth);
	} else if (take_prefix(&text, "# Subtest: ")) {
		read_subtest_name(self, text, depth);
	} else if (take_prefix(&text, "#")) {
		read_comment(self, text + (*text == ' '));
	} else if (take_prefix(&text, "1..")) {
		read_plan(self, text, depth);
	} else if (after_prefix(text, "Bail out!")) {
		self->document.bailed_out = true;
	} else if (depth == 0 && after_prefix(text, "TAP version 1")) {
		end_document(self);
		self->document.has_version = true;
	} else if (depth == 0) {
		read_script_name(self, text);
	}
}

/* Returns false if lines with no number, among those with one, may be why a plan was not met. */
static bool read_documents(struct test_report *report, const struct lines *lines,
			   bool numbers_required)
{
	struct tap self = { report, lines, numbers_required, .document.before = *report };

	for_each_line(line, lines)
	{
		if (report_is_full(report))
			break;
		read_line(&self, line);
	}
	end_document(&self);
	for (size_t i = 0; i <= MAX_DEPTH; i++)
		buf_release(&self.levels[i].subtest);
	tap_point_release(&self.point);
	buf_release(&self.script);
	buf_release(&self.heading);
	buf_release(&self.comments);
	buf_release(&self.name);
	buf_release(&self.preceding);
	return !(self.inconsistent && self.saw_numbered && self.saw_unnumbered);
}

void tap_read(struct test_report *report, const struct lines *lines)
{
	struct test_report before = *report;

	/* A result needs no number, but a bare "ok" is also what a test or prove may print. */
	if (!read_documents(report, lines, false)) {
		report_restore(report, &before);
		read_documents(report, lines, true);
	}
}
