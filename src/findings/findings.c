#include "findings/findings.h"

#include <string.h>

#include "base/lines.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "findings/place.h"
#include "job/label.h"
#include "reports/test_report.h"

#define MAX_TITLE 200
#define MAX_MESSAGE 2000

struct scan {
	struct findings *findings;
	const struct step_output *step;
	size_t first_test, end_of_tests; /* the findings that came from the step's report */
	const char *heading;  /* the last line that was only a path, as eslint has them */
	const char *previous; /* line */
};

char *clip(const char *text, size_t max)
{
	auto_buf struct buf plain = { 0 }, valid = { 0 };

	terminal_strip(&plain, text, strlen(text));
	utf8_repair(&valid, plain.data, plain.len);
	if (valid.len > max)
		buf_resize(&valid, utf8_whole_end(valid.data, max));
	buf_trim_end(&valid, " \t\n");
	return valid.len ? buf_steal(&valid) : xstrdup("failed");
}

static void finding_release(struct finding *finding)
{
	free(finding->path);
	free(finding->title);
	free(finding->message);
}

/* A test's failure is often in the output too, so a line that has a test's finding gets no more. */
static bool is_known(const struct scan *scan, const struct finding *finding)
{
	for (size_t i = 0; i < scan->findings->count; i++) {
		const struct finding *other = &scan->findings->items[i];
		bool from_test = i >= scan->first_test && i < scan->end_of_tests;

		if (other->line == finding->line && streq(other->path, finding->path) &&
		    (from_test ||
		     (streq(other->message, finding->message) && other->column == finding->column)))
			return true;
	}
	return false;
}

static bool add(struct scan *scan, const struct place *place, bool warning, const char *title,
		const char *message)
{
	struct findings *findings = scan->findings;
	struct finding finding = { .path = place_in_repository(place, scan->step->dir),
				   .line = place->line,
				   .column = place->column,
				   .warning = warning };

	if (!finding.path ||
	    (scan->step->files && !file_list_has(scan->step->files, finding.path))) {
		free(finding.path);
		return false;
	}
	finding.title = clip(title, MAX_TITLE);
	finding.message = clip(message, MAX_MESSAGE);
	if (findings->count == MAX_FINDINGS || is_known(scan, &finding))
		finding_release(&finding);
	else
		*append(findings->items, findings->count) = finding;
	return true;
}

static bool is_warning(const char *message)
{
	return after_prefix(message, "warning") ||
	       (message[0] == 'W' && strspn(message + 1, DIGITS) >= 3);
}

/* "PLACE: MESSAGE", as nearly everything has it. */
static void scan_diagnostic(struct scan *scan, const char *text)
{
	bool warning = take_prefix(&text, "[WARNING] ");
	struct place place;

	take_prefix(&text, "[ERROR] ");
	take_prefix(&text, "vet: ");
	if (!place_read(&text, &place) || !(take_prefix(&text, ": ") || take_prefix(&text, " - ") ||
					    (text[-1] == ']' && take_prefix(&text, " "))))
		return;
	text += strspn(text, " ");
	/* These lead to or from a finding, and are none themselves. */
	if (!*text || after_prefix(text, "note:") || after_prefix(text, "in ") ||
	    after_prefix(text, "required from"))
		return;
	add(scan, &place, warning || is_warning(text), scan->step->task, text);
}

/* "  3:7  error  MESSAGE  rule", under the file's name. */
static bool scan_eslint(struct scan *scan, const char *text)
{
	struct place place = { scan->heading, strlen(scan->heading), take_number(&text) };
	bool warning;

	if (place.line < 1 || !take_prefix(&text, ":") || (place.column = take_number(&text)) < 0)
		return false;
	text += strspn(text, " ");
	if (!(warning = take_prefix(&text, "warning ")) && !take_prefix(&text, "error "))
		return false;
	return add(scan, &place, warning, scan->step->task, text + strspn(text, " "));
}

static void scan_line(struct scan *scan, const char *line)
{
	const char *text = line + strspn(line, " \t"), *previous = scan->previous;
	struct place place;

	scan->previous = line;
	if (take_prefix(&text, "--> ")) {
		/* rustc and ruff give the place on the line after the message. */
		if (previous && place_read(&text, &place) && !after_prefix(previous, "note") &&
		    !after_prefix(previous, "help"))
			add(scan, &place, is_warning(previous), scan->step->task, previous);
	} else if (after_prefix(line, SANDBOX_WORKSPACE "/") && !strchr(line, ':')) {
		scan->heading = line;
	} else if (!scan->heading || !scan_eslint(scan, text)) {
		scan_diagnostic(scan, text);
	}
}

/* The first line of the repository that the trace names, or else the one that the report does. */
static void scan_failure(struct scan *scan, const struct failure *failure)
{
	const char *details = failure->details ? failure->details : "";
	const char *message = failure->message ? failure->message : details;
	struct place place;

	for (const char *at = details; *at; at += strcspn(at, " \t\n('\"")) {
		const char *text = at += strspn(at, " \t\n('\"");

		if (place_read(&text, &place) && add(scan, &place, false, failure->name, message))
			return;
	}
	if (failure->file && failure->line > 0)
		add(scan, &(struct place){ failure->file, strlen(failure->file), failure->line },
		    false, failure->name, message);
}

void findings_add(struct findings *findings, const struct step_output *step)
{
	struct scan scan = { findings, step, .first_test = findings->count };
	auto_list struct list lines = { 0 };

	for (size_t i = 0; i < step->failure_count; i++)
		scan_failure(&scan, &step->failures[i]);
	scan.end_of_tests = findings->count;
	lines_split(&lines, step->excerpt);
	for (size_t i = 0; i < lines.len; i++)
		scan_line(&scan, lines.items[i]);
}

void findings_release(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		finding_release(&findings->items[i]);
	free(findings->items);
	*findings = (struct findings){ 0 };
}
