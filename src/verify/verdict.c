#include "verify/verdict.h"

#include <string.h>

#include "base/text.h"
#include "base/utf8.h"
#include "job/label.h"
#include "job/project.h"
#include "verify/apply.h"
#include "verify/tally.h"

#define MAX_LISTED 100
#define MAX_NAME 512

enum change {
	FIXED,
	BROKEN,
	STILL_FAILING,
	MISSING,
	FLAKY,
	UNCHANGED
};

static const char *const change_names[UNCHANGED] = { "fixed", "broken", "still_failing", "missing",
						     "flaky" };

struct comparison {
	size_t counts[UNCHANGED];
	struct list names[UNCHANGED]; /* the first of each */
	const struct task_tally *unreadable;
	struct list touched, removed; /* the fix's paths */
};

static void comparison_release(struct comparison *comparison)
{
	for (size_t i = 0; i < UNCHANGED; i++)
		list_release(&comparison->names[i]);
	list_release(&comparison->touched);
	list_release(&comparison->removed);
}

static void note(struct comparison *comparison, enum change change, const char *name)
{
	if (change != UNCHANGED && comparison->counts[change]++ < MAX_LISTED)
		list_addf(&comparison->names[change], "%.*s",
			  (int)utf8_whole_end(name, strnlen(name, MAX_NAME)), name);
}

static enum change change_between(enum standing before, enum standing now)
{
	if (before == UNIT_FLAKY || now == UNIT_FLAKY)
		return FLAKY;
	if (now == UNIT_FAILED)
		return before == UNIT_FAILED ? STILL_FAILING : BROKEN;
	if (now == UNIT_PASSED)
		return before == UNIT_FAILED ? FIXED : UNCHANGED;
	return before == UNIT_ABSENT ? UNCHANGED : MISSING;
}

/*
 * A file that could not be loaded is gone from the report once it can be. It counts as passing if a
 * test in it now does; or, as node:test does not say which file a test is in, if a new test does.
 */
static bool gave_way(const struct unit *stand_in, const struct task_tally *before,
		     const struct task_tally *now)
{
	const char *prefix = stand_in->name[0] == '/' ? "" : stand_in->name, *rest;

	if (now->test_count == 0)
		return false;
	for (const struct unit *unit = tally_seek(now, prefix);
	     unit < now->tests + now->test_count && (rest = after_prefix(unit->name, prefix));
	     unit++)
		if (tally_standing(now, unit) == UNIT_PASSED &&
		    (prefix[0] ? *rest && strchr(".: ", *rest) : !tally_test(before, unit->name)))
			return true;
	return false;
}

/* A file's name, without its directory and extension. The caller frees it. */
static char *stem_of(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *dot = strrchr(name, '.');

	return xstrndup(name, dot ? (size_t)(dot - name) : strlen(name));
}

/* Goes by stems, as a report may name a module, or the file that a source was compiled to. */
static bool was_removed(const struct unit *stand_in, const struct list *removed)
{
	const char *name = stand_in->name, *dot = strrchr(name, '.');
	auto_free char *own = name[0] == '/' ? stem_of(name) : xstrdup(dot ? dot + 1 : name);

	for (size_t i = 0; i < removed->len; i++) {
		auto_free char *stem = stem_of(removed->items[i]);

		if (streq(stem, own))
			return true;
	}
	return false;
}

/* What became of a unit of the baseline's. */
static enum standing standing_now(const struct comparison *comparison, const struct unit *old,
				  const struct task_tally *before, const struct task_tally *now)
{
	const struct unit *new = tally_test(now, old->name);
	const char *path = after_prefix(old->name, SANDBOX_WORKSPACE "/");
	enum standing standing = tally_standing(now, new);

	if (!old->stands_in)
		return standing;
	if (!new)
		return !was_removed(old, &comparison->removed) && gave_way(old, before, now)
			       ? UNIT_PASSED
			       : UNIT_ABSENT;
	/* node:test passes a file that has no tests, so the fix may just have emptied it. */
	if (standing == UNIT_PASSED && old->failures && path &&
	    list_has(&comparison->touched, path))
		return UNIT_ABSENT;
	return standing;
}

static void compare_tests(struct comparison *comparison, const struct task_tally *before,
			  const struct task_tally *now)
{
	for (size_t i = 0; i < before->test_count; i++) {
		const struct unit *old = &before->tests[i];
		enum standing standing = standing_now(comparison, old, before, now);
		enum change change = change_between(tally_standing(before, old), standing);

		/* A report never overrides a failing exit. */
		if (change != FIXED || !now->unexplained)
			note(comparison, change, old->name);
	}
	for (size_t i = 0; i < now->test_count; i++) {
		const struct unit *new = &now->tests[i];

		if (!tally_test(before, new->name))
			note(comparison, change_between(UNIT_ABSENT, tally_standing(now, new)),
			     new->name);
	}
}

/* The task's exit is a unit too, but is named only if its tests do not tell the same story. */
static void compare_task(struct comparison *comparison, const struct task_tally *before,
			 const struct task_tally *now)
{
	enum change change = change_between(tally_standing(before, &before->task),
					    tally_standing(now, &now->task));
	size_t counts[UNCHANGED];

	memcpy(counts, comparison->counts, sizeof(counts));
	compare_tests(comparison, before, now);
	if (before->problem || now->problem)
		comparison->unreadable = now->problem ? now : before;
	if (change == UNCHANGED || comparison->counts[change] > counts[change] ||
	    (change == STILL_FAILING && !now->unexplained) ||
	    (change == FIXED && !before->unexplained))
		return;
	note(comparison, change, now->task.name);
}

static enum standing install_standing(const struct tally *tally)
{
	const struct task_tally *install = tally_task(tally, INSTALL_TASK);

	return tally_standing(install, install ? &install->task : NULL);
}

/* Whether there is too little to go on. If so, says why. */
static bool is_in_doubt(const struct tally *before, const struct tally *now, struct error *why)
{
	const struct tally *doubtful = before->doubted ? before : now;
	enum standing old = install_standing(before), new = install_standing(now);
	bool shares_install = new == UNIT_ABSENT;

	if (doubtful->doubted)
		error_fill(why, doubtful->doubt, 0,
			   "the outcome of '%s' %s the fix is unknown (%s)", doubtful->doubted,
			   doubtful == before ? "without" : "with", doubtful->doubt);
	else if (old == UNIT_FAILED ? shares_install || new == UNIT_FAILED
				    : shares_install && old == UNIT_FLAKY)
		error_fill(why, "install_failed", 0, "'%s' fails with and without the fix",
			   INSTALL_TASK);
	return why->code[0];
}

/* These messages name no test, as a test's name is the command's own output. */
static const char *decide(const struct comparison *comparison, struct error *why)
{
	const size_t *counts = comparison->counts;

	if (counts[BROKEN])
		return "breaks";
	if (counts[FLAKY])
		return "flaky";
	if (comparison->unreadable) {
		error_fill(why, "report_unreadable", 0, "the report of '%s' %s",
			   comparison->unreadable->task.name, comparison->unreadable->problem);
		return "inconclusive";
	}
	if (counts[MISSING]) {
		error_fill(why, "tests_missing", 0, "%zu %s that ran before %s missing or skipped",
			   counts[MISSING], counts[MISSING] == 1 ? "test" : "tests",
			   counts[MISSING] == 1 ? "is" : "are");
		return "inconclusive";
	}
	if (counts[FIXED])
		return "fixes";
	return counts[STILL_FAILING] ? "still_fails" : "passes";
}

static json_t *view_verdict(const char *id, const char *verdict, const struct error *why,
			    const struct list *warnings, const struct comparison *comparison)
{
	json_t *json = json_object(), *tests = json_object(), *counts = json_object();

	for (size_t i = 0; i < UNCHANGED; i++) {
		json_put(tests, change_names[i], json_from_list(&comparison->names[i]));
		json_put_number(counts, change_names[i], (int64_t)comparison->counts[i]);
	}
	json_put_text(json, "id", id);
	json_put_text(json, "verdict", verdict);
	json_put(json, "reason",
		 why->code[0] ? json_pack("{s:o, s:o}", "code", json_from_text(why->code),
					  "message", json_from_text(why->message))
			      : NULL);
	json_put(json, "warnings", json_from_list(warnings));
	json_put(json, "tests", tests);
	json_put(json, "counts", counts);
	return json;
}

static const char *compare(const struct tally *before, const struct tally *now,
			   struct comparison *comparison, struct error *why)
{
	if (is_in_doubt(before, now, why))
		return "inconclusive";
	for (size_t i = 0; i < now->count; i++) {
		const struct task_tally *old = tally_task(before, now->tasks[i].task.name);

		compare_task(comparison, old ? old : &(struct task_tally){ 0 }, &now->tasks[i]);
	}
	return decide(comparison, why);
}

/* Judges the fix whose steps start at *at with the one that applies it, and moves past them. */
static json_t *judge(const struct result *result, const struct tally *baseline, size_t *at)
{
	const struct job *job = result->job;
	const struct step *apply = &job->steps[*at];
	const char *id = label_of(apply, LABEL_FIX);
	auto_with(comparison_release) struct comparison comparison = { 0 };
	auto_tally struct tally tally = { 0 };
	auto_list struct list warnings = { 0 };
	struct error why = { 0 };
	bool refused = apply_was_refused(apply, &result->outcomes[*at], &why);

	label_list(apply, LABEL_WARNING, &warnings);
	label_list(apply, LABEL_REMOVED, &comparison.removed);
	apply_list_paths(apply, &comparison.touched);
	do
		tally_add(&tally, result, (*at)++);
	while (*at < job->step_count && streq(label_of(&job->steps[*at], LABEL_FIX), id));
	return view_verdict(
		id, refused ? "does_not_apply" : compare(baseline, &tally, &comparison, &why), &why,
		&warnings, &comparison);
}

json_t *verdicts_of(const struct result *result)
{
	const struct job *job = result->job;
	auto_tally struct tally baseline = { 0 };
	json_t *verdicts = json_array();
	size_t at = first_public_step(job);

	if (!result->ended || !is_verification(job))
		return verdicts;
	while (!label_of(&job->steps[at], LABEL_FIX))
		tally_add(&baseline, result, at++);
	while (at < job->step_count)
		json_array_append_new(verdicts, judge(result, &baseline, &at));
	return verdicts;
}

json_t *verdict_untried(const char *id, const char *code)
{
	struct error why;

	error_fill(&why, code, 0, "the fix was never tried (%s)", code);
	return view_verdict(id, "inconclusive", &why, &(struct list){ 0 },
			    &(struct comparison){ 0 });
}
