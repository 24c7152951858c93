#include "findings/trace.h"

#include <string.h>

#include "base/text.h"

#define MAX_FRAMES 64

struct frames {
	struct location items[MAX_FRAMES]; /* the innermost first */
	size_t count;
};

static bool is_test_file(const char *path)
{
	auto_free char *rooted = xasprintf("/%s", path);

	return FITS(rooted, "*/test*", "*/spec/*", "*/__tests__/*", "*_test.*", "*.test.*",
		    "*_spec.*", "*.spec.*", "*Test.*", "*Tests.*", "*.t", "*.bats");
}

/* Python's frames start from the outside, and a Go test logs what led to a failure before it. */
static bool is_outermost_first(struct passage trace)
{
	bool outermost_first = false;

	for (size_t i = 0; i < trace.count; i++) {
		const char *text = skip_blanks(trace.lines[i].text);

		if (after_prefix(text, "panic: "))
			return false;
		outermost_first |= FITS(text, "*File \"*\", line %*", "*.py:%:*", "*.go:%: *");
	}
	return outermost_first;
}

/* Then the fault is in the file that was being loaded, and not in the test that asked for it. */
static bool failed_to_load(struct passage trace)
{
	for (size_t i = 0; i < trace.count; i++)
		if (trace.lines[i].kind == LINE_EXCEPTION &&
		    FITS(trace.lines[i].text, "*SyntaxError*", "*IndentationError*",
			 "*ImportError*", "*ModuleNotFoundError*"))
			return true;
	return false;
}

/* Unity starts every test's result with a place, whether or not the test failed. */
static bool may_be_frame(const struct line *line)
{
	return line->kind != LINE_SOURCE && line->kind != LINE_WARNING &&
	       !FITS(line->text, "*:%:*:PASS", "*:%:*:IGNORE", "*:%:*:IGNORE: *");
}

/* With `declared`, it takes only node's note of where the test starts; without, all but that. */
static void collect(const struct resolver *resolver, struct passage trace, bool declared,
		    struct frames *frames)
{
	bool backwards = is_outermost_first(trace);

	for (size_t i = 0; i < trace.count && frames->count < MAX_FRAMES; i++) {
		const struct line *line = &trace.lines[backwards ? trace.count - 1 - i : i];
		struct location location;

		if (!may_be_frame(line) ||
		    declared != line_fits(skip_blanks(line->text), "location: *"))
			continue;
		location = resolve_line(resolver, line);
		if (location.path)
			frames->items[frames->count++] = location;
	}
}

/* The position of the innermost frame in `path`, or frames->count. */
static size_t innermost_in(const struct frames *frames, const char *path)
{
	size_t at = 0;

	while (at < frames->count && !streq(frames->items[at].path, path))
		at++;
	return at;
}

static size_t choose(const struct frames *frames, const char *test_file)
{
	size_t own = innermost_in(frames, test_file);

	if (own < frames->count)
		return own;
	/* A test calls its helpers, so it is the outermost. */
	for (size_t i = frames->count; i-- > 0;)
		if (is_test_file(frames->items[i].path))
			return innermost_in(frames, frames->items[i].path);
	return test_file && frames->count
		       ? innermost_in(frames, frames->items[frames->count - 1].path)
		       : 0;
}

struct location trace_locate(const struct resolver *resolver, struct passage trace,
			     const char *test_file)
{
	struct frames frames = { 0 };
	size_t chosen;

	collect(resolver, trace, false, &frames);
	if (!frames.count)
		collect(resolver, trace, true, &frames);
	chosen = failed_to_load(trace) ? 0 : choose(&frames, test_file);
	for (size_t i = 0; i < frames.count; i++)
		if (i != chosen)
			free(frames.items[i].path);
	return frames.items[chosen];
}
