#include "verify/plan.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "job/glob.h"
#include "job/label.h"
#include "verify/apply.h"

/*
 * Nothing runs in the main tree. Each attempt, on either side, makes TREE_WORK anew, and both
 * installs and runs its tasks there. If `install` has paths, a fix may share the baseline's, and
 * then every attempt on every side starts from a copy of an installed tree. The two are never
 * mixed: a copy loses inodes, change times and hard links, and a task that minds would tell the
 * sides apart with no help from the fix.
 */
#define TREE_CACHED "cached"   /* the main tree, with what the first install downloaded */
#define TREE_PATCHED "patched" /* the baseline's source or installed tree, with a fix */
#define TREE_INSTALLED "installed"
#define TREE_REINSTALLED "reinstalled"
#define TREE_WORK "work"

#define STEP_CACHES "@caches"
#define LEAST_OUTPUT ((int64_t)16 << 10)

extern const char caches_script[];

struct planner {
	const struct plan *plan;
	struct job *job;
	struct list order; /* the tasks, or "command" */
	const struct task *install;
	const char *source; /* the baseline's tree: TREE_CACHED, once there is one */
	int64_t max_output_bytes;
	size_t copied_bytes;
	const char *shared; /* the baseline's install step, if fixes may share it */
};

/* The baseline, or one fix. Strings are borrowed. */
struct side {
	const char *fix;       /* its id */
	size_t number;         /* 0 for the baseline */
	const char *ready;     /* the step that makes TREE_PATCHED; NULL for the baseline */
	const char *tree;      /* what its attempts copy; NULL for the baseline's source */
	const char *installed; /* the step that installed that tree; or NULL */
};

/* One pass through some tasks, in a fresh tree. */
struct attempt {
	const struct side *side;
	int number;
	const char *retried; /* the task whose failure calls for it; or NULL */
	const char *tree;    /* NULL for TREE_WORK */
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

static const char *tree_of(const struct attempt *attempt)
{
	return attempt->tree ? attempt->tree : TREE_WORK;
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
	if (side->installed)
		list_addf(&step->conditions, "ok:%s", side->installed);
	else if (self->install && task != self->install)
		require(step, "ok", attempt, INSTALL_TASK);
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
		    const char *copy_of, struct error *err)
{
	const struct plan *plan = self->plan;
	const struct task *task =
		plan->request->command.len ? NULL : project_task(plan->project, name);
	struct step *step = add_step(self, attempt, name, tree_of(attempt));

	step->copy_of = xstrdup(copy_of);
	add_conditions(self, attempt, task, step);
	if (plan_fill_step(plan, task, step, err) < 0)
		return -1;
	if (!plan->request->max_output_bytes)
		step->max_output_bytes = MIN(step->max_output_bytes, self->max_output_bytes);
	return check_size(self, step, err);
}

static void add_caches(struct planner *self, const struct attempt *attempt)
{
	struct step *step = add_step(self, attempt, STEP_CACHES, TREE_CACHED);

	step->copy_of = xstrdup(JOB_MAIN_TREE);
	step->home_of = xstrdup(tree_of(attempt));
	list_split(&step->argv, "sh -s", " ");
	buf_puts(&step->input, caches_script);
	plan_limit_own_step(self->plan, step);
	self->source = TREE_CACHED;
}

/* The first of `tasks` needs none of the others, so if any of them runs, it has made the tree. */
static int add_attempt(struct planner *self, const struct attempt *attempt,
		       const struct list *tasks, struct error *err)
{
	const struct side *side = attempt->side;
	const char *copy_of = side->tree ? side->tree : self->source;

	for (size_t i = 0; i < tasks->len; i++) {
		if (side->installed && streq(tasks->items[i], INSTALL_TASK))
			continue;
		if (add_task(self, attempt, tasks->items[i], copy_of, err) < 0)
			return -1;
		if (streq(tasks->items[i], INSTALL_TASK) && streq(self->source, JOB_MAIN_TREE))
			add_caches(self, attempt);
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

/* Installs once, in `tree`, for all of a side's attempts. A retry only tells flaky from failed. */
static int add_install(struct planner *self, struct side *side, const char *tree, struct error *err)
{
	auto_list struct list tasks = { 0 };
	size_t index = self->job->step_count;

	list_add(&tasks, INSTALL_TASK);
	if (add_attempt(self, &(struct attempt){ side, 1, .tree = tree }, &tasks, err) < 0 ||
	    add_retry(self, side, INSTALL_TASK, err) < 0)
		return -1;
	side->tree = tree;
	side->installed = self->job->steps[index].name;
	return 0;
}

static int add_baseline(struct planner *self, struct error *err)
{
	struct side side = { 0 };

	if (self->install && self->install->paths.len &&
	    add_install(self, &side, TREE_INSTALLED, err) < 0)
		return -1;
	self->shared = side.installed;
	return add_side(self, &side, err);
}

static bool shares_install(const struct planner *self, const struct step *apply)
{
	auto_list struct list paths = { 0 };

	if (!self->shared)
		return false;
	apply_list_paths(apply, &paths);
	return !glob_selects(&self->install->paths, &paths);
}

static int add_fix(struct planner *self, size_t index, struct error *err)
{
	const struct fix *fix = &self->plan->request->fixes.items[index];
	struct side side = { fix->id, index + 1 };
	struct step *step = add_step(self, &(struct attempt){ &side, 1 }, STEP_APPLY, TREE_PATCHED);

	plan_limit_own_step(self->plan, step);
	if (!apply_fill_step(step, fix))
		return 0;
	side.ready = step->name;
	side.tree = TREE_PATCHED;
	side.installed = shares_install(self, step) ? self->shared : NULL;
	step->copy_of = xstrdup(side.installed ? TREE_INSTALLED : self->source);
	if (self->shared && !side.installed && add_install(self, &side, TREE_REINSTALLED, err) < 0)
		return -1;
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
	auto_with(planner_release) struct planner self = { plan, job, .source = JOB_MAIN_TREE };

	if (plan->request->fixes.count == 0)
		return plan_job(plan, job, err);
	if (plan_begin(plan, job, err) < 0 || choose_tasks(&self, err) < 0)
		return -1;
	self.max_output_bytes = share_output(&self);
	if (add_baseline(&self, err) < 0)
		return -1;
	for (size_t i = 0; i < plan->request->fixes.count; i++)
		if (add_fix(&self, i, err) < 0)
			return -1;
	plan_end(plan, job);
	return 0;
}
