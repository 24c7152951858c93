/*
 * A verdict depends on its own fix alone. Real plans are played by a model of the supervisor, in
 * which a step's outcome follows from what its tree has been through.
 */
#include "unit.h"

#include "base/text.h"
#include "job/label.h"
#include "seeded.h"
#include "verify/apply.h"
#include "verify/plan.h"
#include "verify/verdict.h"

#define SEEDS 150
#define MAX_FIXES 5

struct model {
	unsigned seed;
	struct result result;
	json_t *trees; /* for each, the fixes that have been applied to it */
};

static void tell(struct model *model, struct event event)
{
	struct error err;

	event.number = model->result.events + 1;
	event.step = (int)model->result.current;
	event.len = event.data ? strlen(event.data) : 0;
	event.data = event.data ? event.data : "";
	assert_ok(result_add(&model->result, &event, &err));
}

/* The same world and the same words give the same choices. */
static void choose_by(const struct model *model, const char *first, const char *second)
{
	auto_free char *words = xasprintf("%s %s", first, second);
	unsigned hash = model->seed;

	for (const char *at = words; *at; at++)
		hash = (hash ^ (unsigned char)*at) * 16777619;
	pick_seed(hash);
}

static bool may_run(const struct model *model, const struct step *step)
{
	for (size_t i = 0; i < step->conditions.len; i++) {
		const char *condition = step->conditions.items[i];
		int index = job_find_step(model->result.job, strchr(condition, ':') + 1);

		if (!(after_prefix(condition, "ok:") ? outcome_passed : outcome_failed)(
			    &model->result.outcomes[index]))
			return false;
	}
	return true;
}

/* Returns whether any test failed. */
static bool report_tests(struct model *model)
{
	auto_buf struct buf tap = { 0 };
	int count = pick(8) ? 3 : 2;

	for (int i = 1; i <= count; i++)
		buf_printf(&tap, "%s - t%d\n", pick(5) ? "ok" : "not ok", i);
	buf_printf(&tap, "1..%d\n", count);
	tell(model, (struct event){ .kind = EVENT_FILE, .bytes = (int64_t)tap.len, .data = "r" });
	tell(model, (struct event){ .kind = EVENT_FILE_DATA, .data = tap.data });
	return strstr(tap.data, "not ok") != NULL;
}

static void run_step(struct model *model, const struct step *step)
{
	const char *source = json_text_at(model->trees, step->copy_of ? step->copy_of : step->tree);
	const char *task = step_title(step);
	bool applies = streq(task, STEP_APPLY);
	auto_free char *tree =
		xasprintf("%s%s", source ? source : "", applies ? label_of(step, LABEL_FIX) : "");
	struct event end = { .kind = EVENT_STEP_ENDED, .ending = ENDING_EXITED };
	bool flaky;

	json_put_text(model->trees, step->tree, tree);
	tell(model, (struct event){ .kind = EVENT_STEP_STARTED });
	choose_by(model, tree, task);
	flaky = !pick(12) && streq(label_of(step, LABEL_ATTEMPT), "2");
	if (!pick(40))
		end.ending = ENDING_LOST;
	if (label_of(step, LABEL_REPORT))
		end.status = report_tests(model) != flaky;
	else if (task[0] != '@' && !applies)
		end.status = !pick(8) != flaky;
	tell(model, end);
}

/* The verdicts, by the ids of their fixes. */
static json_t *verify(unsigned seed, const struct project *project, struct request *request)
{
	static const struct policy policy = { .limits = { 1, 1, .processes = 1, .stream_output = 1,
							  .job_output = 1,
							  .request_size = 1 << 20 } };
	struct model model = { seed, .trees = json_object() };
	auto_json json_t *list = NULL;
	auto_job struct job job = { 0 };
	json_t *verdicts = json_object(), *each;
	struct error err;
	size_t index;

	assert_ok(verify_plan(&(struct plan){ "run", request, project, &policy }, &job, &err));
	result_init(&model.result, &job);
	tell(&model, (struct event){ .kind = EVENT_JOB_STARTED });
	for (size_t i = 0; i < job.step_count; i++) {
		if (may_run(&model, &job.steps[i]))
			run_step(&model, &job.steps[i]);
		else
			tell(&model, (struct event){ .kind = EVENT_STEP_ENDED,
						     .ending = ENDING_NOT_STARTED,
						     .code = "skipped" });
	}
	tell(&model, (struct event){ .kind = EVENT_JOB_ENDED });
	list = verdicts_of(&model.result);
	json_array_foreach(list, index, each)
		json_object_set(verdicts, json_text_at(each, "id"), each);
	result_release(&model.result);
	json_decref(model.trees);
	return verdicts;
}

static struct task *add_task(struct project *project, const char *name)
{
	struct task *task = append(project->tasks, project->task_count);

	*task = (struct task){ xstrdup(name), xstrdup("true") };
	return task;
}

static void make_project(struct project *project)
{
	struct task *task;

	if (pick(3)) {
		task = add_task(project, INSTALL_TASK);
		list_split(&task->paths, pick(2) ? "lock" : "", " ");
	}
	add_task(project, "build");
	task = add_task(project, "test");
	list_split(&task->needs, pick(2) ? "build" : "", " ");
	list_split(&task->reports, pick(3) ? "r" : "", " ");
	list_split(&project->pull_request, "build test", " ");
}

static void make_fixes(struct fixes *fixes)
{
	static const char *const paths[] = { "x.c", "lock", "tests/t.c", "../outside" };

	for (size_t count = 2 + pick(MAX_FIXES - 1); count > 0; count--) {
		struct fix *fix = append(fixes->items, fixes->count);
		const char *path = paths[pick(COUNT(paths))];

		fix->id = xasprintf("f%zu", count);
		buf_printf(&fix->patch, "--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-a\n+b\n", path, path);
	}
}

static void shuffle(struct fixes *fixes)
{
	for (size_t i = fixes->count - 1; i > 0; i--) {
		struct fix *other = &fixes->items[pick(i + 1)], kept = *other;

		*other = fixes->items[i];
		fixes->items[i] = kept;
	}
}

/* Adds the name of each verdict to `seen`. */
static void check_world(unsigned seed, json_t *seen)
{
	auto_project struct project project = { 0 };
	auto_request struct request request = { 0 };
	auto_json json_t *first = NULL, *shuffled = NULL;

	pick_seed(seed);
	make_project(&project);
	make_fixes(&request.fixes);
	request.repeats = pick(4) ? 0 : 3;
	first = verify(seed, &project, &request);
	pick_seed(seed);
	shuffle(&request.fixes);
	shuffled = verify(seed, &project, &request);
	if (!json_equal(first, shuffled))
		fail_msg("seed %u: the order of the fixes matters", seed);
	for (size_t i = 0; i < request.fixes.count; i++) {
		struct request lone = { .fixes = { &request.fixes.items[i], 1 },
					.repeats = request.repeats };
		auto_json json_t *alone = verify(seed, &project, &lone);
		const char *id = lone.fixes.items->id;

		if (!json_equal(json_at(first, id), json_at(alone, id)))
			fail_msg("seed %u: %s is judged differently by itself", seed, id);
		json_put(seen, json_text_at(json_at(first, id), "verdict"), NULL);
	}
}

TEST(a_verdict_depends_neither_on_the_other_fixes_nor_on_their_order)
{
	auto_json json_t *seen = json_object();

	for (unsigned seed = 0; seed < SEEDS; seed++)
		check_world(seed, seen);
	assert_int_equal(json_object_size(seen), 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_verdict_depends_neither_on_the_other_fixes_nor_on_their_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
