#include "findings/diagnostic.h"

#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "findings/assertion.h"
#include "findings/trace.h"

#define MAX_OF_A_SEVERITY 1000
#define MAX_PASSAGE 200
#define MAX_MESSAGE_LINES 60
#define MAX_CONTINUATION 8
#define MAX_GO_TEST_LINES 2000

struct scan {
	struct diagnostics *diagnostics;
	struct resolver resolver;
	const struct line *lines;
	size_t count, at; /* `at` is the line being read; a reader may move it to its last */
	size_t added[SEVERITY_CLEAR_ERROR + 1];
	const char *test;        /* as in struct diagnostic */
	const char *go_test;     /* the one that `go test -v` last said was running */
	const struct line *file; /* the last line that was not indented, which eslint's path is */
	const char *log;         /* the line that started the log that this one is in, or NULL */
};

/* The text of a line near the one being read; "" beyond either end. */
static const char *nearby(const struct scan *scan, int offset)
{
	size_t at = scan->at + (size_t)offset;

	return at < scan->count ? scan->lines[at].text : "";
}

/* Takes over the location's path. */
static void add(struct scan *scan, enum severity severity, const char *message,
		struct location location, bool from_checker)
{
	struct diagnostics *all = scan->diagnostics;

	if (scan->log && !from_checker)
		severity = SEVERITY_MENTION;
	if (scan->added[severity]++ >= MAX_OF_A_SEVERITY) {
		free(location.path);
		return;
	}
	*append(all->items, all->count) =
		(struct diagnostic){ severity,     xstrdup(message), location,
				     from_checker, scan->test,       scan->at };
}

static const struct resolver *resolver_for(struct scan *scan, enum severity severity)
{
	scan->resolver.warning = severity == SEVERITY_WARNING;
	return &scan->resolver;
}

/* What a checker's message says of itself. */
static enum severity severity_of(const char *message)
{
	if (FITS(message, "warning*", "Warning*", "WARNING*", "W%*", "note: *", "*Warning: *"))
		return SEVERITY_WARNING;
	return FITS(message, "error*", "fatal error*", "ERROR*") ? SEVERITY_CLEAR_ERROR
								 : SEVERITY_ERROR;
}

/* Adds the lines that are indented under the one being read, and moves past them. */
static void add_continuation(struct scan *scan, struct buf *message)
{
	size_t indent = indent_of(nearby(scan, 0));

	/* clang and javac quote the source with no margin, above a caret. */
	if (*skip_blanks(nearby(scan, 2)) == '^' && made_of(nearby(scan, 2), " \t^~"))
		scan->at += 2;
	for (int i = 0; i < MAX_CONTINUATION && indent_of(nearby(scan, 1)) > indent; i++) {
		enum line_kind kind = scan->lines[scan->at + 1].kind;
		const char *text = skip_blanks(nearby(scan, 1));
		struct place place;

		if ((kind != LINE_PLAIN && kind != LINE_MENTION) ||
		    (place_find(text, &place) && after_prefix(place.rest, ": ")))
			return;
		buf_printf(message, "\n%s", text);
		scan->at++;
	}
}

/* "  3:7  error  MESSAGE  rule" under the file's name, from eslint and yamllint. */
static bool read_listed(struct scan *scan, const char *text)
{
	struct location location = { .line = take_number(&text) };
	enum severity severity = SEVERITY_WARNING;

	if (!scan->file || location.line < 1 || !take_prefix(&text, ":") ||
	    (location.column = take_number(&text)) < 0)
		return false;
	text = skip_blanks(text);
	if (take_prefix(&text, "error "))
		severity = SEVERITY_ERROR;
	else if (!take_prefix(&text, "warning "))
		return false;
	location.path = resolve_path(resolver_for(scan, severity), scan->file->text, scan->file);
	add(scan, severity, skip_blanks(text), location, true);
	return true;
}

/* rustc and ruff give the place on the line after the message. */
static bool read_arrow(struct scan *scan, const char *text)
{
	const char *next = skip_blanks(nearby(scan, 1));
	enum severity severity = severity_of(text);
	auto_buf struct buf message = { 0 };
	struct place place;

	if (!take_prefix(&next, "--> ") || !place_find(next, &place))
		return false;
	buf_puts(&message, text);
	/* The label after the carets is what tells one "mismatched types" from another. */
	for (int i = 2; i < 6 && *nearby(scan, i); i++) {
		const char *carets = strstr(nearby(scan, i), "^ ");

		if (carets && line_fits(skip_blanks(nearby(scan, i)), "|*"))
			buf_printf(&message, "\n%s", carets + 2);
	}
	if (!FITS(text, "note*", "help*"))
		add(scan, severity, buf_text(&message),
		    resolve_place(resolver_for(scan, severity), &place, &scan->lines[scan->at]),
		    true);
	scan->at++;
	return true;
}

/* "In FILE line 3:", the source, and a line of carets for each finding. */
static bool read_shellcheck(struct scan *scan, const char *text)
{
	const struct line *line = &scan->lines[scan->at];
	struct place place;

	if (!line_fits(text, "In * line %:") || !place_find(text + strlen("In "), &place) ||
	    !line_fits(nearby(scan, 2), "*^* SC%*"))
		return false;
	for (scan->at++; line_fits(nearby(scan, 1), "*^* SC%*"); scan->at++) {
		const char *message = strstr(nearby(scan, 1), " SC") + 1;
		enum severity severity =
			strstr(message, " (error)") ? SEVERITY_ERROR : SEVERITY_WARNING;

		place.column = (int)indent_of(nearby(scan, 1)) + 1;
		add(scan, severity, message,
		    resolve_place(resolver_for(scan, severity), &place, line), true);
	}
	return true;
}

static bool read_cmake(struct scan *scan, const char *text)
{
	const struct line *line = &scan->lines[scan->at];
	enum severity severity = line->kind == LINE_ERROR ? SEVERITY_CLEAR_ERROR : SEVERITY_WARNING;
	auto_buf struct buf message = { 0 };
	struct place place;

	if (!FITS(text, "CMake Error at *", "CMake Warning* at *") ||
	    !place_find(strstr(text, " at ") + strlen(" at "), &place))
		return false;
	add_continuation(scan, &message);
	add(scan, severity, message.len ? message.data + 1 : text,
	    resolve_place(resolver_for(scan, severity), &place, line), true);
	return true;
}

/* The line on which `go test -v` goes on to say that the running test failed, or NULL. */
static const char *go_test_failure(const struct scan *scan)
{
	for (int i = 1; i < MAX_GO_TEST_LINES && scan->at + (size_t)i < scan->count; i++) {
		const char *text = skip_blanks(nearby(scan, i)), *name = text;
		bool failed = take_prefix(&name, "--- FAIL: ");

		if ((failed || take_prefix(&name, "--- PASS: ") ||
		     take_prefix(&name, "--- SKIP: ")) &&
		    take_prefix(&name, scan->go_test) && *name == ' ')
			return failed ? text : NULL;
	}
	return NULL;
}

/* t.Log() and t.Error() print alike, so only the test's result tells them apart. */
static bool read_go_log(struct scan *scan, const char *text)
{
	const struct line *line = &scan->lines[scan->at];
	auto_buf struct buf message = { 0 };
	size_t indent = indent_of(line->text);
	struct place place;

	if (!indent || !FITS(text, "*.go:%: *", "*.go:%:") || !place_find(text, &place) ||
	    place.column || *place.rest != ':')
		return false;
	if (scan->go_test)
		scan->test = go_test_failure(scan);
	buf_puts(&message, skip_blanks(place.rest + 1));
	for (; indent_of(nearby(scan, 1)) > indent; scan->at++)
		if (scan->lines[scan->at + 1].kind != LINE_FRAME)
			buf_printf(&message, "%s%s", message.len ? "\n" : "",
				   skip_blanks(nearby(scan, 1)));
	if (scan->test)
		add(scan, SEVERITY_ERROR, buf_text(&message),
		    resolve_place(resolver_for(scan, SEVERITY_ERROR), &place, line), false);
	return true;
}

/* The message after a place that starts a line, or NULL. */
static const char *message_after(const struct place *place)
{
	const char *text = place->rest;

	if (line_fits(text, ":in *': *")) /* Ruby's */
		return strstr(text, "': ") + strlen("': ");
	if (!take_prefix(&text, ": ") && !take_prefix(&text, " - ") &&
	    !(text[-1] == ']' && take_prefix(&text, " ")))
		return NULL;
	return skip_blanks(text);
}

/* "PLACE: MESSAGE", as nearly everything else has it. */
static bool read_placed(struct scan *scan, const char *text)
{
	const struct line *line = &scan->lines[scan->at];
	const char *whole = text, *said;
	bool warning = take_prefix(&text, "[WARNING] "), maven = take_prefix(&text, "[ERROR] "),
	     from_checker;
	auto_buf struct buf message = { 0 };
	struct location location;
	enum severity severity;
	struct place place;

	if (line->kind == LINE_FRAME || line->kind == LINE_SOURCE || place_is_bare(text) ||
	    !place_find(text, &place) || !(said = message_after(&place)))
		return false;
	/* An exception's own message may name a place, and so may a line of a log. */
	if (place.start != text && (memchr(text, ' ', (size_t)(place.start - text) - 1) ||
				    FITS(text, "*Error: *", "*Exception: *")))
		return false;
	/* These lead to or from a finding, and are none themselves. */
	if (FITS(said, "note:*", "required from*", "required by*") && !line_fits(said, "*[SC%]"))
		return true;
	severity = warning ? SEVERITY_WARNING : severity_of(said);
	from_checker =
		maven || place.column || severity != SEVERITY_ERROR || line_fits(said, "*% *[*]");
	if (maven || line->kind == LINE_EXCEPTION || line_fits(text, "*.go:%:%: *") ||
	    line_fits(place.rest, ":in * (*)"))
		severity = warning ? severity : SEVERITY_CLEAR_ERROR;
	location = resolve_place(resolver_for(scan, severity), &place, line);
	if (!location.path && !from_checker)
		return false;
	buf_puts(&message, location.path ? said : whole);
	add_continuation(scan, &message);
	add(scan, severity, message.data, location, from_checker);
	return true;
}

static bool is_perl_death(const struct line *line)
{
	return line->kind != LINE_FRAME && line->text[0] != '#' &&
	       line_fits(line->text, "* at * line %.");
}

/* Whether the line has a place and a message of its own. */
static bool is_placed(const struct line *line)
{
	struct place place;

	if (line->kind == LINE_FRAME || line->kind == LINE_SOURCE)
		return false;
	if (is_perl_death(line))
		return true;
	return !after_prefix(line->text, "E   ") && !place_is_bare(line->text) &&
	       FITS(line->text, "*.*:%: *", "*.*:%:", "*.*(%,%): *") &&
	       place_find(line->text, &place) && *place.rest == ':';
}

/* Whether what comes before the line is over: a test's output, a package's or a tool's. */
static bool starts_part(const struct line *line)
{
	return line->kind == LINE_DIRECTORY || line->kind == LINE_PASSED ||
	       line->kind == LINE_FAILED_TEST || line->kind == LINE_LOG ||
	       line->kind == LINE_SUMMARY;
}

/* Where the failure ends that starts at the line being read. */
static size_t end_of_failure(const struct scan *scan)
{
	size_t exception = SIZE_MAX; /* its indentation, once there is one */
	size_t at = scan->at;
	bool in_yaml = false;

	for (; at < scan->count && at < scan->at + MAX_PASSAGE; at++) {
		const struct line *line = &scan->lines[at];
		const char *text = skip_blanks(line->text);
		bool starts = line->kind == LINE_EXCEPTION || line->kind == LINE_TRACEBACK;

		if (in_yaml && streq(text, "..."))
			return at + 1;
		in_yaml |= at == scan->at + 1 && streq(text, "---");
		if (in_yaml)
			continue;
		if (at > scan->at && (starts_part(line) || is_placed(line) ||
				      (line->kind == LINE_ERROR && !indent_of(line->text))))
			break;
		if (starts && exception != SIZE_MAX && indent_of(line->text) <= exception &&
		    !after_prefix(line->text, "E   "))
			break;
		/* RSpec quotes the source so, and names the exception below. */
		if (line->kind == LINE_EXCEPTION && exception == SIZE_MAX &&
		    !after_prefix(text, "Failure/Error:"))
			exception = indent_of(line->text);
	}
	return at;
}

/* With no frame to end it, an exception's message goes on only while its lines look like one. */
static size_t end_of_exception(const struct scan *scan, size_t end)
{
	const struct line *first = &scan->lines[scan->at];
	size_t at = scan->at + 1;

	for (size_t i = at; i < end && i < at + MAX_MESSAGE_LINES; i++)
		if (scan->lines[i].kind == LINE_FRAME || place_is_bare(scan->lines[i].text))
			return end;
	/* Rust's message starts on the next line. */
	at += at < end && ends_with(first->text, ":");
	while (at < end && (indent_of(scan->lines[at].text) > indent_of(first->text) ||
			    scan->lines[at].kind == LINE_MENTION ||
			    FITS(scan->lines[at].text, "", "+*", "-*", "E   *")))
		at++;
	return at;
}

/* node and Python give the place, the source and a caret above an uncaught exception. */
static size_t start_of_failure(const struct scan *scan)
{
	for (int back = 1; back <= 3; back++)
		if (*skip_blanks(nearby(scan, -back)) == '^' && scan->at >= (size_t)back + 2)
			return scan->at - (size_t)back - 2;
	return scan->at;
}

/* An exception with its trace, or all that is said of a failed test. */
static void read_failure(struct scan *scan)
{
	const struct line *first = &scan->lines[scan->at];
	size_t end = first->kind == LINE_EXCEPTION ? end_of_exception(scan, end_of_failure(scan))
						   : end_of_failure(scan);
	size_t start = first->kind == LINE_EXCEPTION ? start_of_failure(scan) : scan->at;
	struct passage said = { first, end - scan->at },
		       trace = { scan->lines + start, end - start };
	auto_buf struct buf message = { 0 };
	enum severity severity =
		assertion_add(&message, said) ? SEVERITY_CLEAR_ERROR : SEVERITY_ERROR;
	struct location location =
		trace_locate(resolver_for(scan, severity), trace, scan->test ? "" : NULL);

	buf_trim_end(&message, "\n");
	/* With neither an exception nor a place, what follows a test's name may be anything. */
	if (!message.len || (severity == SEVERITY_ERROR && !location.path &&
			     !streq(skip_blanks(nearby(scan, 1)), "---"))) {
		add(scan, SEVERITY_FAILED_TEST, skip_blanks(first->text), location, false);
		return;
	}
	add(scan, severity, message.data, location, false);
	scan->at = end - 1;
	/* A test ends with one exception. Whatever comes next may be anyone's. */
	if (severity == SEVERITY_CLEAR_ERROR)
		scan->test = NULL;
}

/* A line that may have a place anywhere in it, or none. */
static void read_loose(struct scan *scan, const char *text)
{
	const struct line *line = &scan->lines[scan->at];
	auto_buf struct buf message = { 0 };
	struct location location = { 0 };

	if (line->kind == LINE_ERROR || is_perl_death(line))
		location = resolve_line(resolver_for(scan, SEVERITY_ERROR), line);
	if (!location.path && line->kind != LINE_ERROR && line->kind != LINE_MENTION)
		return;
	buf_puts(&message, text);
	add_continuation(scan, &message);
	add(scan, location.path || line->kind == LINE_ERROR ? SEVERITY_ERROR : SEVERITY_MENTION,
	    message.data, location, false);
}

/* Follows whose output the lines are. True if this one only says that. */
static bool follow_tests(struct scan *scan, const struct line *line)
{
	const char *text = skip_blanks(line->text);

	/* Jest indents a log, and Vitest ends one with an empty line. */
	if (scan->log &&
	    (indent_of(scan->log) ? *text && text == line->text : !*text && scan->log[0] != '-'))
		scan->log = NULL;
	if (!starts_part(line))
		return false;
	scan->log = line->kind == LINE_LOG ? line->text : NULL;
	scan->test = line->kind == LINE_FAILED_TEST ? text : NULL;
	scan->go_test =
		FITS(text, "=== RUN *", "=== CONT *", "=== NAME *") ? strrchr(text, ' ') + 1 : NULL;
	return !scan->test;
}

static void read_line(struct scan *scan)
{
	const struct line *line = &scan->lines[scan->at];
	const char *text = skip_blanks(line->text);

	if (*text && text == line->text)
		scan->file = line;
	if (follow_tests(scan, line) || line->kind == LINE_BLANK)
		return;
	if (line->kind != LINE_FAILED_TEST &&
	    (read_listed(scan, text) || read_arrow(scan, text) || read_shellcheck(scan, text) ||
	     read_cmake(scan, text) || read_go_log(scan, text) || read_placed(scan, text)))
		return;
	if (line->kind == LINE_FAILED_TEST || line->kind == LINE_EXCEPTION ||
	    line->kind == LINE_TRACEBACK)
		read_failure(scan);
	else
		read_loose(scan, text);
}

void diagnostics_read(struct diagnostics *diagnostics, const struct step_output *step,
		      const char *excerpt)
{
	struct scan scan = { diagnostics, { step, &diagnostics->output } };

	transcript_read(&diagnostics->output, excerpt);
	scan.lines = diagnostics->output.lines;
	scan.count = diagnostics->output.count;
	for (; scan.at < scan.count; scan.at++)
		read_line(&scan);
}

void diagnostics_release(struct diagnostics *diagnostics)
{
	for (size_t i = 0; i < diagnostics->count; i++) {
		free(diagnostics->items[i].message);
		free(diagnostics->items[i].location.path);
	}
	free(diagnostics->items);
	transcript_release(&diagnostics->output);
	*diagnostics = (struct diagnostics){ 0 };
}
