#include "verify/verdict.h"

#include "base/text.h"
#include "job/view.h"

static const char *const verdict_names[] = {
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_DOES_NOT_APPLY] = "does_not_apply",
	[VERDICT_BREAKS] = "breaks",
	[VERDICT_FLAKY] = "flaky",
	[VERDICT_STILL_FAILS] = "still_fails",
	[VERDICT_FIXES] = "fixes",
	[VERDICT_PASSES] = "passes",
};

static const char *const group_names[] = {
	[TESTS_FIXED] = "fixed",
	[TESTS_BROKEN] = "broken",
	[TESTS_STILL_FAILING] = "still_failing",
	[TESTS_MISSING] = "missing",
	[TESTS_FLAKY] = "flaky",
};

const char *verdict_name(enum verdict_kind kind)
{
	return verdict_names[kind];
}

bool verdict_is_good(const struct verdict *verdict)
{
	return verdict->kind == VERDICT_FIXES || verdict->kind == VERDICT_PASSES;
}

void verdict_set_reason(struct verdict *verdict, enum verdict_kind kind, const struct error *why)
{
	verdict->kind = kind;
	replace_string(&verdict->reason.code, why->code);
	replace_string(&verdict->reason.message, why->message);
}

static json_t *failure_to_json(const struct verdict_failure *failure)
{
	json_t *json = json_object();

	json_put_text(json, "task", failure->task);
	json_put_text(json, "test", failure->test);
	json_put_text(json, "message", failure->message);
	json_put_text(json, "path", failure->path);
	json_put(json, "line", failure->line ? json_integer(failure->line) : NULL);
	json_put_number(json, "step", failure->step);
	return json;
}

static json_t *verdict_to_json(const struct verdict *verdict)
{
	json_t *json = json_object(), *tests = json_object(), *counts = json_object();
	json_t *failures = json_array();

	for (size_t i = 0; i < TEST_GROUPS; i++) {
		json_put(tests, group_names[i], json_from_list(&verdict->tests[i].names));
		json_put_number(counts, group_names[i], verdict->tests[i].count);
	}
	for (size_t i = 0; i < verdict->failure_count; i++)
		json_array_append_new(failures, failure_to_json(&verdict->failures[i]));
	json_put_text(json, "id", verdict->id);
	json_put_text(json, "verdict", verdict_name(verdict->kind));
	json_put(json, "reason", view_reason(&verdict->reason));
	json_put(json, "warnings", json_from_list(&verdict->warnings));
	json_put(json, "tests", tests);
	json_put(json, "counts", counts);
	json_put(json, "failures", failures);
	return json;
}

json_t *verdicts_to_json(const struct verdicts *verdicts)
{
	json_t *json = json_array();

	for (size_t i = 0; i < verdicts->count; i++)
		json_array_append_new(json, verdict_to_json(&verdicts->items[i]));
	return json;
}

static void read_list(const json_t *array, struct list *list)
{
	const json_t *each;
	size_t i;

	json_array_foreach(array, i, each)
		if (json_is_string(each))
			list_add(list, json_string_value(each));
}

static char *copy_or_empty(const json_t *json, const char *path)
{
	const char *text = json_text_at(json, path);

	return xstrdup(text ? text : "");
}

static void read_verdict(const json_t *json, struct verdict *verdict)
{
	int kind = name_index(json_text_at(json, "verdict"), verdict_names, COUNT(verdict_names));
	const json_t *each;
	size_t i;

	verdict->id = copy_or_empty(json, "id");
	verdict->kind = kind < 0 ? VERDICT_INCONCLUSIVE : (enum verdict_kind)kind;
	verdict->reason.code = xstrdup(json_text_at(json, "reason.code"));
	verdict->reason.message = xstrdup(json_text_at(json, "reason.message"));
	read_list(json_at(json, "warnings"), &verdict->warnings);
	for (i = 0; i < TEST_GROUPS; i++) {
		read_list(json_at(json_at(json, "tests"), group_names[i]),
			  &verdict->tests[i].names);
		verdict->tests[i].count = json_number_at(json_at(json, "counts"), group_names[i]);
	}
	json_array_foreach(json_at(json, "failures"), i, each)
		*append(verdict->failures, verdict->failure_count) = (struct verdict_failure){
			.task = copy_or_empty(each, "task"),
			.test = xstrdup(json_text_at(each, "test")),
			.message = copy_or_empty(each, "message"),
			.path = xstrdup(json_text_at(each, "path")),
			.line = json_number_at(each, "line"),
			.step = json_number_at(each, "step"),
		};
}

void verdicts_of_run(const json_t *run, struct verdicts *verdicts)
{
	const json_t *each;
	size_t i;

	*verdicts = (struct verdicts){ 0 };
	json_array_foreach(json_at(run, "verdicts"), i, each)
		read_verdict(each, append(verdicts->items, verdicts->count));
}

static void verdict_release(struct verdict *verdict)
{
	free(verdict->id);
	free(verdict->reason.code);
	free(verdict->reason.message);
	list_release(&verdict->warnings);
	for (size_t i = 0; i < TEST_GROUPS; i++)
		list_release(&verdict->tests[i].names);
	for (size_t i = 0; i < verdict->failure_count; i++) {
		free(verdict->failures[i].task);
		free(verdict->failures[i].test);
		free(verdict->failures[i].message);
		free(verdict->failures[i].path);
	}
	free(verdict->failures);
}

void verdicts_release(struct verdicts *verdicts)
{
	for (size_t i = 0; i < verdicts->count; i++)
		verdict_release(&verdicts->items[i]);
	free(verdicts->items);
	*verdicts = (struct verdicts){ 0 };
}
