#include "job/changes.h"

#include "base/text.h"
#include "base/units.h"

#define CHANGES_FILE "/tmp/changes.patch" /* as in changes.sh */
#define MAX_COMPLAINT 600

extern const char changes_script[];

static struct step *add_step(const struct plan *plan, struct job *job, const char *name,
			     const char *mode, const struct buf *patch)
{
	struct step *step = job_add_step(job, name, JOB_MAIN_TREE);

	step->setup = true;
	plan_limit_own_step(plan, step);
	list_split(&step->argv, "sh -c", " ");
	list_add(&step->argv, changes_script);
	list_add(&step->argv, name);
	list_add(&step->argv, mode);
	if (patch)
		buf_add(&step->input, patch->data, patch->len);
	return step;
}

void changes_plan_apply(const struct plan *plan, const struct buf *patch, struct job *job)
{
	add_step(plan, job, STEP_PATCH, "apply", patch);
}

void changes_plan_diff(const struct plan *plan, int64_t max_bytes, struct job *job)
{
	struct step *step = add_step(plan, job, STEP_CHANGES, "diff", plan->patch);

	list_add(&step->argv, job->commit ? job->commit : "");
	list_add(&step->argv, job->lfs ? "true" : "false");
	list_add(&step->collect, CHANGES_FILE);
	step->max_file_bytes = max_bytes;
}

bool changes_are_collected(const struct job *job)
{
	return job->step_count && streq(job->steps[job->step_count - 1].name, STEP_CHANGES);
}

int changes_check_step(const struct outcome *outcome, struct code code, struct error *err)
{
	auto_buf struct buf text = { 0 };

	if (outcome_passed(outcome))
		return 0;
	if (outcome->reason.code)
		return error_set(err, code_from_text(outcome->reason.code), "%s",
				 outcome->reason.message);
	capture_text(&outcome->streams[STREAM_STDERR], MAX_COMPLAINT, &text);
	buf_trim_end(&text, "\n");
	return error_set(err, code, "%s", text.len ? text.data : ending_name(outcome->ending));
}

int changes_find(const struct result *result, const struct buf **patch, struct error *err)
{
	size_t last = result->job->step_count - 1;
	const struct outcome *outcome = &result->outcomes[last];
	const struct collected_file *file = outcome->collected.files;

	if (changes_check_step(outcome, ERR_DIFF_FAILED, err) < 0)
		return -1;
	if (outcome->collected.count != 1)
		return error_set(err, ERR_DIFF_FAILED, "no patch came back");
	if ((int64_t)file->data.len != file->size)
		return error_set(
			err, ERR_TOO_LARGE,
			"the changes come to %s, and there is room for at most %s; list what is generated in .gitignore",
			size_text(file->size).text,
			size_text(result->job->steps[last].max_file_bytes).text);
	*patch = &file->data;
	return 0;
}
