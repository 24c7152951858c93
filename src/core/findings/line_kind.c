#include "findings/line_kind.h"

#include <ctype.h>
#include <string.h>

#include "base/lines.h"
#include "base/mem.h"
#include "base/text.h"

#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct rule {
	enum line_kind kind;
	const char *const *patterns;
};

/* In both tables the first rule that fits decides. A line's indentation is not matched. */
/* clang-format off */
static const struct rule layouts[] = {
	{ LINE_DIRECTORY, PATTERNS(
		"make*: Entering directory *", "make*: Leaving directory *",
		"gmake*: Entering directory *", "gmake*: Leaving directory *",
		"ninja: Entering directory *", "> *@%.*", "> @*/*",
		"npm error path /*", "npm ERR! path /*",
		"npm error workspace *", "Directory: /*", "rootdir: /*", "RUN  v%.* /*",
		"FAIL\t*") },
	{ LINE_PASSED, PATTERNS(
		"✓ *", "✔ *", "√ *", "▶ *", "ok %*", "ok  \t*", "PASS *", "PASS: *", "--- PASS: *",
		"--- SKIP: *", "=== RUN *", "=== CONT *", "=== NAME *", "=== PAUSE *", "# Subtest: *",
		"not ok *# TODO*", "test* ... ok", "%/% Test * Passed *", "%/% * OK *", "Start %: *",
		"[ RUN      ] *", "[       OK ] *", "*::* PASSED*") },
	{ LINE_SUMMARY, PATTERNS(
		"make*: *Error %*", "gmake*: *Error %*", "ninja: build stopped*", "npm error*",
		"npm ERR!*", "npm warn*", "ELIFECYCLE*", "*ERR_PNPM_RECURSIVE*", "error Command failed*",
		"Command failed*", "collect2: error*", "clang*: error: linker command*",
		"error: could not compile*", "error: aborting due*", "error: test failed*",
		"error: % target* failed*", "warning: * generated % warning*", "test result: *",
		"For more information*", "failures:", "Failures:", "Failed examples:", "rspec ./*",
		"FAIL", "FAILED (*", "Result: FAIL", "exit status %", "Node.js v%*", "ℹ *", "%..%",
		"# tests %", "# fail *", "# Looks like you*", "Looks like you*",
		"# Tests were run but *", "Tests were run but *", "test at *:%", "✖ failing tests:",
		"✖ % problem*", "% passing*", "% failing", "% failed*", "% passed*", "% test* failed*",
		"% error*", "% warning*", "% example*, % failure*", "% runs, *", "Found % error*",
		"Ran % test*", "Finished in %*", "Tests: *", "Test Suites: *", "Test Files  *",
		"Tests  *", "Errors  %*", "Fail: *", "Expected Fail: *", "Summary of Failures:",
		"The following tests FAILED:", "Errors while running CTest", "=*= * =*=",
		"!!!* Interrupted: *", "⎯* Failed Tests %*", "⎯* Failed Suites %*", "[INFO]*",
		"[ERROR] Tests run: *", "[ERROR] Failures:*", "[ERROR] Errors:*", "[ERROR] COMPILATION*",
		"[ERROR] Failed to execute goal *There are test failures*", "[ERROR] -> *",
		"-- Configuring incomplete*") },
	{ LINE_LOG, PATTERNS(
		"console.log", "console.error", "console.warn", "console.info", "● Console",
		"stdout | *", "stderr | *", "-*- Captured *") },
	{ LINE_FAILED_TEST, PATTERNS(
		"not ok*", "--- FAIL: *", "FAIL: *", "ERROR: * (*.*)*", "FAIL *", "FAILED *::*", "✖ *",
		"✘ *", "✗ *", "× *", "✕ *", "● *", "%) *", "__* * *__", "---- * stdout ----",
		"test * ... FAILED", "%/% Test *Failed *", "%/% Test *Exception: *", "%/% Test *Timeout *",
		"%/% * FAIL *", "%/% * TIMEOUT *", "[ERROR] * <<< *!", "[  FAILED  ] *",
		"#   Failed test*", "⎯* Unhandled *", "⎯* Uncaught *") },
};

static const struct rule contents[] = {
	{ LINE_TRACEBACK, PATTERNS("Traceback (most recent call last):") },
	{ LINE_FRAME, PATTERNS(
		"at *:%*", "at *)", "at * {", "at * line %.", "at <anonymous>", "File \"*\", line %*",
		"❯ *:%", "› *:%", "from *:%*", "# *:%:in *", "#% 0x*", "/*.go:%", "/*.go:% +0x*",
		"goroutine % [*", "stack backtrace:", "... % more", "Error Trace:*", "(in test file *",
		"(from function *", "in test file *", "Require stack:", "In file included from *") },
	{ LINE_SOURCE, PATTERNS("% |*", "%|*", "> % |*", "|*", "^*", "~*^*", "%: *") },
	{ LINE_EXCEPTION, PATTERNS(
		"panic: *", "fatal error: *", "thread '*panicked at *", "thread '*overflowed its stack",
		"Exception in thread *", "Unhandled exception*", "Unhandled rejection*",
		"Uncaught *", "Failure/Error:*", "Fatal Python error: *", "FATAL ERROR: *",
		"PHP Fatal error: *", "terminate called *", "Segmentation fault*", "Bus error*",
		"Illegal instruction*", "Aborted", "Aborted (core dumped)", "==%==ERROR: *",
		"WARNING: ThreadSanitizer: *", "WARNING: DATA RACE", "Assertion failed*",
		"ld*: error: *", "/*ld: cannot find *", "*: undefined reference to *",
		"*: multiple definition of *", "*: % Segmentation fault*", "*: Assertion * failed.",
		"*: runtime error: *") },
	{ LINE_ERROR, PATTERNS(
		"error:*", "error[*", "error TS%*", "ERROR:*", "ERROR *", "[ERROR] *", "fatal: *",
		"FATAL*", "Bail out!*", "CMake Error*", "Killed", "make*: *Stop.", "*: error*",
		"*: fatal error*", "* - error *", "*: ERROR: *", "%:% * error *", "%:%  error *",
		"*: command not found", "*: not found", "*: No such file or directory",
		"*: Permission denied") },
	{ LINE_WARNING, PATTERNS(
		"warning*", "WARNING*", "[WARNING] *", "CMake Warning*", "%:% * warning *",
		"*: warning*", "*Warning: *") },
	{ LINE_MENTION, PATTERNS(
		"*error*", "*Error*", "*ERROR*", "*fail*", "*Fail*", "*FAIL*", "*xpected*",
		"*timed out*", "*Timed out*", "*cannot *", "*Cannot *", "*mismatch*") },
};
/* clang-format on */

const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

/* Moves both past the part of the pattern that comes before its next "*", if that fits here. */
static bool take_piece(const char **text, const char **pattern)
{
	const char *at = *text, *wanted = *pattern;

	for (; *wanted && *wanted != '*'; wanted++)
		if (*wanted == '%' ? take_number(&at) < 0 : *at++ != *wanted)
			return false;
	if (!*wanted && *at)
		return false;
	*text = at;
	*pattern = wanted;
	return true;
}

/* Each piece takes the first place that fits it, so nothing is tried twice. */
bool line_fits(const char *text, const char *pattern)
{
	if (!take_piece(&text, &pattern))
		return false;
	while (*pattern == '*' && *++pattern) {
		for (;; text++) {
			text = *pattern == '%' ? strpbrk(text, DIGITS) : strchr(text, *pattern);
			if (!text)
				return false;
			if (take_piece(&text, &pattern))
				break;
		}
	}
	return true;
}

bool line_fits_any(const char *text, const char *const *patterns)
{
	char first = isdigit((unsigned char)*text) ? '%' : *text;

	for (; *patterns; patterns++)
		if ((**patterns == first || **patterns == '*') && line_fits(text, *patterns))
			return true;
	return false;
}

static enum line_kind kind_by_rules(const char *text, const struct rule *rules, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (line_fits_any(text, rules[i].patterns))
			return rules[i].kind;
	return LINE_PLAIN;
}

/* "TypeError: no", "Error [CODE]: no", or "java.io.IOException" alone. */
static bool names_exception(const char *text)
{
	static const char *const endings[] = { "Error", "Exception", "Failure" };
	const char *end = text + (*text == '[');

	while (isalnum((unsigned char)*end) || *end == '.' || *end == '_' || *end == '$')
		end++;
	if (*end && !FITS(end, ":", ": *", " [*]: *"))
		return false;
	for (size_t i = 0; i < COUNT(endings); i++) {
		size_t len = strlen(endings[i]);

		if ((size_t)(end - text) >= len && memcmp(end - len, endings[i], len) == 0)
			return true;
	}
	return false;
}

static bool is_rule(const char *text)
{
	return (strchr("-=_", *text) && strlen(text) >= 8 && made_of(text, "-=_ ")) ||
	       FITS(text, "⎯⎯⎯*", "―――*", "─", "[ERROR]", "E", "#");
}

enum line_kind line_kind(const char *line)
{
	const char *text = skip_blanks(line), *comment = after_prefix(text, "# ");
	enum line_kind kind;

	if (!*text || made_of(text, "_ "))
		return LINE_BLANK;
	kind = kind_by_rules(text, layouts, COUNT(layouts));
	if (kind != LINE_PLAIN)
		return kind;
	if (is_rule(text))
		return LINE_BLANK;
	/* pytest marks the lines of an exception so. */
	if (after_prefix(line, "E   "))
		return LINE_EXCEPTION;
	/* TAP has what a test says in comments. */
	if (comment && !line_fits(comment, "*:%:in *"))
		text = skip_blanks(comment);
	return names_exception(text) ? LINE_EXCEPTION
				     : kind_by_rules(text, contents, COUNT(contents));
}

uint64_t line_shape(const char *text)
{
	uint64_t hash = 0;

	while (*text && *text != '\n') {
		size_t len = 0;
		bool varies = *text == ' ' || *text == '\t';

		for (; isalnum((unsigned char)text[len]); len++)
			varies |= isdigit((unsigned char)text[len]) != 0;
		if (*text == '/' && after_prefix(text, "/tmp/")) {
			len = strcspn(text, " \n");
			varies = true;
		}
		len += !len;
		for (size_t i = 0; i < len && !varies; i++)
			hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
		text += len;
	}
	return hash;
}
