#include "verify/tally.h"

#include <string.h>

#include "base/text.h"
#include "findings/findings.h"
#include "job/label.h"

const struct task_tally *tally_task(const struct tally *tally, const char *name)
{
	for (size_t i = 0; tally && i < tally->count; i++)
		if (streq(tally->tasks[i].task.name, name))
			return &tally->tasks[i];
	return NULL;
}

const struct unit *tally_seek(const struct task_tally *task, const char *name)
{
	size_t low = 0, high = task->test_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(task->tests[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return task->tests + low;
}

const struct unit *tally_test(const struct task_tally *task, const char *name)
{
	const struct unit *found = task && task->test_count ? tally_seek(task, name) : NULL;

	return found && found < task->tests + task->test_count && streq(found->name, name) ? found
											   : NULL;
}

enum standing tally_standing(const struct task_tally *task, const struct unit *unit)
{
	int attempts = task ? task->task.passes + task->task.failures : 0;

	if (!unit || unit->passes + unit->failures == 0)
		return UNIT_ABSENT;
	if (unit->failures)
		return unit->failures == attempts ? UNIT_FAILED : UNIT_FLAKY;
	return unit->passes == attempts ? UNIT_PASSED : UNIT_PARTIAL;
}

/* Tests of one name stay in the order of their report. */
static int compare_tests(const void *left, const void *right)
{
	const struct test *a = *(struct test *const *)left, *b = *(struct test *const *)right;
	int order = strcmp(a->name, b->name);

	return order ? order : (a > b) - (a < b);
}

static int compare_units(const void *left, const void *right)
{
	return strcmp(((const struct unit *)left)->name, ((const struct unit *)right)->name);
}

/* Numbers the tests that share a name, so that one cannot hide another's failure or absence. */
static void tell_apart(struct test_report *report)
{
	auto_free struct test **sorted = xcalloc(report->count, sizeof(struct test *));

	for (size_t i = 0; i < report->count; i++)
		sorted[i] = &report->tests[i];
	qsort(sorted, report->count, sizeof(struct test *), compare_tests);
	for (size_t i = 1, first = 0; i < report->count; i++) {
		if (!streq(sorted[i]->name, sorted[first]->name)) {
			first = i;
			continue;
		}
		free(sorted[i]->name);
		sorted[i]->name = xasprintf("%s (#%zu)", sorted[first]->name, i - first + 1);
	}
}

static void merge_units(struct task_tally *task)
{
	size_t kept = 1;

	if (task->test_count == 0)
		return;
	qsort(task->tests, task->test_count, sizeof(struct unit), compare_units);
	for (size_t i = 1; i < task->test_count; i++) {
		struct unit *unit = &task->tests[i], *last = &task->tests[kept - 1];

		if (!streq(unit->name, last->name)) {
			task->tests[kept++] = *unit;
			continue;
		}
		last->passes += unit->passes;
		last->failures += unit->failures;
		free(unit->name);
	}
	task->test_count = kept;
}

/* Returns whether a test failed. */
static bool add_tests(struct task_tally *task, struct test_report *report)
{
	bool failed = false;

	tell_apart(report);
	task->tests =
		xrealloc(task->tests, (task->test_count + report->count) * sizeof(struct unit));
	for (size_t i = 0; i < report->count; i++) {
		struct test *test = &report->tests[i];

		task->tests[task->test_count++] =
			(struct unit){ .name = steal(test->name),
				       .passes = test->status == TEST_PASSED,
				       .failures = test->status == TEST_FAILED,
				       .stands_in = test->stands_in };
		failed |= test->status == TEST_FAILED;
	}
	merge_units(task);
	return failed;
}

static void add_attempt(struct task_tally *task, const struct result *result, size_t step)
{
	const struct outcome *outcome = &result->outcomes[step];
	auto_test_report struct test_report report = { 0 };
	bool explained;

	report_of_step(result, step, &report);
	explained = add_tests(task, &report) && outcome->ending == ENDING_EXITED;
	task->task.passes += outcome_passed(outcome);
	task->task.failures += outcome_failed(outcome);
	task->unexplained |= outcome_failed(outcome) && !explained;
	task->problem = report.problem ? report.problem : task->problem;
}

static void doubt(struct tally *tally, const char *title, const struct outcome *outcome)
{
	if (tally->doubted)
		return;
	tally->doubted = title;
	tally->doubt = outcome->reason.code ? outcome->reason.code : "step_failed";
}

void tally_add(struct tally *tally, const struct result *result, size_t step)
{
	const struct outcome *outcome = &result->outcomes[step];
	const char *title = step_title(&result->job->steps[step]), *code = outcome->reason.code;
	struct task_tally *task = (struct task_tally *)tally_task(tally, title);

	/* A step of our own is no unit, and has to pass. */
	if (title[0] == '@') {
		if (!outcome_passed(outcome))
			doubt(tally, title, outcome);
		return;
	}
	if (!task) {
		task = append(tally->tasks, tally->count);
		task->task.name = xstrdup(title);
	}
	if (outcome_skipped(outcome))
		return;
	if (outcome->ending < ENDING_EXITED || streq(code, "job_timed_out"))
		doubt(tally, title, outcome);
	else
		add_attempt(task, result, step);
}

void tally_release(struct tally *tally)
{
	for (size_t i = 0; i < tally->count; i++) {
		struct task_tally *task = &tally->tasks[i];

		for (size_t j = 0; j < task->test_count; j++)
			free(task->tests[j].name);
		free(task->tests);
		free(task->task.name);
	}
	free(tally->tasks);
	*tally = (struct tally){ 0 };
}
