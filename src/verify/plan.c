#include "verify/plan.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "job/glob.h"
#include "job/label.h"
#include "verify/apply.h"

/* Nothing runs in the main tree. Tasks run in TREE_WORK, which each attempt makes anew. */
#define TREE_INSTALLED "installed" /* the baseline, after its install */
#define TREE_CACHED "cached"       /* the main tree, with what that install downloaded */
#define TREE_PATCHED "patched"     /* one of those, with a fix */
#define TREE_WORK "work"

#define STEP_CACHES "@caches"
#define LEAST_OUTPUT ((int64_t)16 << 10)

extern const char caches_script[];

struct planner {
	const struct plan *plan;
	struct job *job;
	struct list order; /* the tasks, or "command" */
	const struct task *install;
	const char *installed; /* the name of the baseline's install step */
	int64_t max_output_bytes;
	size_t copied_bytes;
};

/* The baseline, or one fix. Strings are borrowed. */
struct side {
	const char *fix;    /* its id */
	size_t number;      /* 0 for the baseline */
	const char *source; /* the tree that each attempt starts as a copy of */
	const char *ready;  /* a step that makes the source; or NULL */
	bool installs;      /* for itself, rather than using the baseline's */
};

/* One pass through some tasks, in a fresh tree. */
struct attempt {
	const struct side *side;
	int number;
	const char *retried; /* the task whose failure calls for it; or NULL */
};

static void planner_release(struct planner *self)
{
	list_release(&self->order);
}

/* Such as "test/3/1" or "build/3/2/test". No task's name has a slash. The caller frees it. */
static char *name_step(const struct attempt *attempt, const char *task)
{
	const char *retried = attempt->retried;

	return xasprintf("%s/%zu/%d%s%s", task, attempt->side->number, attempt->number,
			 retried ? "/" : "", retried ? retried : "");
}

static struct step *add_step(struct planner *self, const struct attempt *attempt, const char *task,
			     const char *tree)
{
	auto_free char *name = name_step(attempt, task);
	struct step *step = job_add_step(self->job, name, tree);

	label_add(step, LABEL_TASK, task);
	if (attempt->side->fix)
		label_add(step, LABEL_FIX, attempt->side->fix);
	label_add(step, LABEL_ATTEMPT, number_text(attempt->number).text);
	return step;
}

static void require(struct step *step, const char *standing, const struct attempt *attempt,
		    const char *task)
{
	auto_free char *name = name_step(attempt, task);

	list_addf(&step->conditions, "%s:%s", standing, name);
}

static void add_conditions(const struct planner *self, const struct attempt *attempt,
			   const struct task *task, struct step *step)
{
	const struct side *side = attempt->side;

	if (side->ready)
		list_addf(&step->conditions, "ok:%s", side->ready);
	if (attempt->retried)
		require(step, "failed", &(struct attempt){ side, 1 }, attempt->retried);
	if (!task)
		return;
	if (self->install && task != self->install && side->installs)
		require(step, "ok", attempt, INSTALL_TASK);
	else if (self->install && !side->installs)
		list_addf(&step->conditions, "ok:%s", self->installed);
	for (size_t i = 0; i < task->needs.len; i++)
		if (!streq(task->needs.items[i], INSTALL_TASK))
			require(step, "ok", attempt, task->needs.items[i]);
}

/* Every step has its own copy of `stdin` and `env`. */
static int check_size(struct planner *self, const struct step *step, struct error *err)
{
	const struct list *lists[] = { &step->argv, &step->env, &step->allow_hosts };

	self->copied_bytes += step->input.len;
	for (size_t i = 0; i < COUNT(lists); i++)
		for (size_t j = 0; j < lists[i]->len; j++)
			self->copied_bytes += strlen(lists[i]->items[j]) + 1;
	if (self->job->step_count < JOB_MAX_STEPS - 2 &&
	    self->copied_bytes <= (size_t)self->plan->policy->limits.request_size)
		return 0;
	return error_set(
		err, "limit_exceeded",
		"the verification takes over %d steps, or they hold more than limits.request_size; send fewer fixes, tasks or repeats",
		JOB_MAX_STEPS);
}

static int add_task(struct planner *self, const struct attempt *attempt, const char *name,
		    const char *tree, const char *copy_of, struct error *err)
{
	const struct plan *plan = self->plan;
	const struct task *task =
		plan->request->command.len ? NULL : project_task(plan->project, name);
	struct step *step = add_step(self, attempt, name, tree);

	step->copy_of = xstrdup(copy_of);
	add_conditions(self, attempt, task, step);
	if (plan_fill_step(plan, task, step, err) < 0)
		return -1;
	if (!plan->request->max_output_bytes)
		step->max_output_bytes = MIN(step->max_output_bytes, self->max_output_bytes);
	return check_size(self, step, err);
}

/* The first of `tasks` needs none of the others, so if any of them runs, it has made the tree. */
static int add_attempt(struct planner *self, const struct attempt *attempt,
		       const struct list *tasks, struct error *err)
{
	const char *copy_of = attempt->side->source;

	for (size_t i = 0; i < tasks->len; i++) {
		if (!attempt->side->installs && streq(tasks->items[i], INSTALL_TASK))
			continue;
		if (add_task(self, attempt, tasks->items[i], TREE_WORK, copy_of, err) < 0)
			return -1;
		copy_of = NULL;
	}
	return 0;
}

static int add_retry(struct planner *self, const struct side *side, const char *task,
		     struct error *err)
{
	auto_list struct list tasks = { 0 };

	if (self->plan->request->command.len)
		list_add(&tasks, task);
	else if (project_order(self->plan->project, task, &tasks, err) < 0)
		return -1;
	return add_attempt(self, &(struct attempt){ side, 2, task }, &tasks, err);
}

/* With repeats, every task has its second attempt already. */
static int add_side(struct planner *self, const struct side *side, struct error *err)
{
	int64_t repeats = MAX(self->plan->request->repeats, 1);

	for (int number = 1; number <= repeats; number++)
		if (add_attempt(self, &(struct attempt){ side, number }, &self->order, err) < 0)
			return -1;
	for (size_t i = 0; repeats == 1 && i < self->order.len; i++)
		if (add_retry(self, side, self->order.items[i], err) < 0)
			return -1;
	return 0;
}

/* The baseline's install is kept, for every attempt that need not repeat it. */
static int add_baseline(struct planner *self, struct error *err)
{
	const struct side installing = { .source = JOB_MAIN_TREE, .installs = true };

	if (!self->install)
		return add_side(self, &(struct side){ .source = JOB_MAIN_TREE }, err);
	if (add_task(self, &(struct attempt){ &installing, 1 }, INSTALL_TASK, TREE_INSTALLED,
		     JOB_MAIN_TREE, err) < 0)
		return -1;
	self->installed = self->job->steps[self->job->step_count - 1].name;
	if (add_retry(self, &installing, INSTALL_TASK, err) < 0)
		return -1;
	return add_side(self, &(struct side){ .source = TREE_INSTALLED }, err);
}

static void add_caches(struct planner *self)
{
	struct step *step = add_step(self, &(struct attempt){ &(struct side){ 0 }, 1 }, STEP_CACHES,
				     TREE_CACHED);

	step->copy_of = xstrdup(JOB_MAIN_TREE);
	step->home_of = xstrdup(TREE_INSTALLED);
	list_split(&step->argv, "sh -s", " ");
	buf_puts(&step->input, caches_script);
	plan_limit_own_step(self->plan, step);
}

static int add_fix(struct planner *self, size_t index, struct error *err)
{
	const struct fix *fix = &self->plan->request->fixes.items[index];
	const struct task *install = self->install;
	struct side side = { fix->id, index + 1, TREE_PATCHED };
	struct step *step = add_step(self, &(struct attempt){ &side, 1 }, STEP_APPLY, TREE_PATCHED);
	auto_list struct list paths = { 0 };

	plan_limit_own_step(self->plan, step);
	if (!apply_fill_step(step, fix, &paths))
		return 0;
	side.ready = step->name;
	side.installs = install && (!install->paths.len || glob_selects(&install->paths, &paths));
	step->copy_of = xstrdup(!install        ? JOB_MAIN_TREE
				: side.installs ? TREE_CACHED
						: TREE_INSTALLED);
	return add_side(self, &side, err);
}

static int choose_tasks(struct planner *self, struct error *err)
{
	const struct plan *plan = self->plan;
	const struct list *tasks = &plan->request->tasks;

	if (plan->request->command.len) {
		list_add(&self->order, STEP_COMMAND);
		return 0;
	}
	tasks = tasks->len ? tasks : &plan->project->pull_request;
	if (tasks->len == 0)
		return error_set(
			err, "invalid_request",
			"nothing to verify with; name a task or a command, or list 'pull_request' tasks in .github/ranproof.yml");
	for (size_t i = 0; i < tasks->len; i++)
		if (project_order(plan->project, tasks->items[i], &self->order, err) < 0)
			return -1;
	self->install = project_task(plan->project, INSTALL_TASK);
	return 0;
}

/* Output gets about half of what a job may send back, so that it cannot crowd out the reports. */
static int64_t share_output(const struct planner *self)
{
	const struct request *request = self->plan->request;
	int64_t steps = (int64_t)((request->fixes.count + 1) * self->order.len);

	return MAX(self->job->max_output_bytes / 4 / MAX(steps, 1) / MAX(request->repeats, 2),
		   LEAST_OUTPUT);
}

int verify_plan(const struct plan *plan, struct job *job, struct error *err)
{
	auto_with(planner_release) struct planner self = { plan, job };

	if (plan->request->fixes.count == 0)
		return plan_job(plan, job, err);
	if (plan_begin(plan, job, err) < 0 || choose_tasks(&self, err) < 0)
		return -1;
	self.max_output_bytes = share_output(&self);
	if (add_baseline(&self, err) < 0)
		return -1;
	if (self.install)
		add_caches(&self);
	for (size_t i = 0; i < plan->request->fixes.count; i++)
		if (add_fix(&self, i, err) < 0)
			return -1;
	plan_end(plan, job);
	return 0;
}
