#include "verify/stand_in.h"

#include <string.h>

#include "base/text.h"
#include "verify/warnings.h"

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

/* Whether a test in the stand-in's scope passed in `task`, and is not one of `except`'s. */
static bool passes_in_scope(const struct test_history *stand_in, const struct task_tally *task,
			    const struct task_tally *except)
{
	const char *scope = stand_in->scope ? stand_in->scope : "", *rest;

	if (task->test_count == 0)
		return false;
	for (const struct test_history *test = tally_seek(task, scope);
	     test < task->tests + task->test_count && (rest = after_prefix(test->name, scope));
	     test++)
		if ((!*scope || !strspn(rest, ALPHANUMERIC "_")) && always_passed(test) &&
		    !(except && tally_test(except, test->name)))
			return true;
	return false;
}

/* A fix that could have dropped the tests has to show some that did not run before. */
struct score stand_in_score(const struct match *match, const struct side *side,
			    const struct task_tally *before, const struct task_tally *now)
{
	const struct test_history *stand_in = match->old;
	bool edited = is_among(stand_in, &side->edit.paths);
	struct score absent = { match->now.attempts };

	/* node:test passes a file that has no tests, so the fix may just have emptied it. */
	if (match->new)
		return edited && match->before.failures && !match->now.failures ? absent
										: match->now;
	if (is_among(stand_in, &side->edit.removed) ||
	    !passes_in_scope(stand_in, now,
			     edited || may_drop_tests(&side->warnings) ? before : NULL))
		return absent;
	return (struct score){ absent.attempts, .passes = absent.attempts };
}

bool stand_in_was_reached(const struct test_history *stand_in, const struct task_tally *task)
{
	return stand_in->scope && passes_in_scope(stand_in, task, NULL);
}
