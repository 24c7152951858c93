#include "verify/stand_in.h"

#include <string.h>

#include "base/text.h"
#include "verify/warnings.h"

#define WORD ALPHANUMERIC "_"

/* A file's name, without its directory and extension. The caller frees it. */
static char *stem_of(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *dot = strrchr(name, '.');

	return xstrndup(name, dot ? (size_t)(dot - name) : strlen(name));
}

/* Goes by stems, as a report may name a module, or the file that a source was compiled to. */
static bool is_among(const struct test_history *stand_in, const struct list *paths)
{
	const char *file = stand_in->file ? stand_in->file : stand_in->name;
	const char *dot = strrchr(file, '.');
	auto_free char *own = stem_of(file);

	for (size_t i = 0; i < paths->len; i++) {
		auto_free char *stem = stem_of(paths->items[i]);

		if (streq(stem, own) || (dot && streq(stem, dot + 1)))
			return true;
	}
	return false;
}

static bool always_passed(const struct test_history *test)
{
	const char *cases = buf_text(&test->cases);

	return strchr(cases, CASE_PASSED) && !strchr(cases, CASE_FAILED);
}

/*
 * Whether a test passed in `task` that is not one of `except`'s, and whose name starts with
 * `prefix`. A prefix that ends in a word must be followed by none of it.
 */
static bool passes_with_prefix(const char *prefix, const struct task_tally *task,
			       const struct task_tally *except)
{
	bool ends_in_word = *prefix && strspn(prefix + strlen(prefix) - 1, WORD);
	const char *rest;

	if (task->test_count == 0)
		return false;
	for (const struct test_history *test = tally_seek(task, prefix);
	     test < task->tests + task->test_count && (rest = after_prefix(test->name, prefix));
	     test++)
		if (!(ends_in_word && strspn(rest, WORD)) && always_passed(test) &&
		    !(except && tally_test(except, test->name)))
			return true;
	return false;
}

/* As Go and TAP name them. */
static bool has_passing_subtest(const char *name, const struct task_tally *task,
				const struct task_tally *except)
{
	auto_free char *in_go = xasprintf("%s/", name), *in_tap = xasprintf("%s > ", name);

	return passes_with_prefix(in_go, task, except) || passes_with_prefix(in_tap, task, except);
}

/* A fix that could have dropped the tests has to show some that did not run before. */
static bool gave_way(const struct test_history *stand_in, const struct side *side,
		     const struct task_tally *before, const struct task_tally *now)
{
	bool may_drop = is_among(stand_in, &side->edit.paths) || may_drop_tests(&side->warnings);

	return !is_among(stand_in, &side->edit.removed) &&
	       passes_with_prefix(stand_in->scope ? stand_in->scope : "", now,
				  may_drop ? before : NULL);
}

struct score stand_in_score(const struct match *match, const struct side *side,
			    const struct task_tally *before, const struct task_tally *now)
{
	const struct test_history *old = match->old;
	struct score absent = { match->now.attempts };

	if (old && !match->new &&
	    (old->stands_in ? gave_way(old, side, before, now)
			    : has_passing_subtest(old->name, now, before)))
		return (struct score){ absent.attempts, .passes = absent.attempts };
	/* node:test passes a file that has no tests, so the fix may just have emptied it. */
	if (old && old->stands_in && match->before.failures && !match->now.failures &&
	    is_among(old, &side->edit.paths))
		return absent;
	return match->now;
}

bool stand_in_was_reached(const struct test_history *stand_in, const struct task_tally *task)
{
	return stand_in->scope && passes_with_prefix(stand_in->scope, task, NULL);
}
