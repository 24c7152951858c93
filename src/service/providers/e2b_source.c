#include "providers/e2b_source.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/units.h"
#include "job/changes.h"
#include "providers/e2b.h"
#include "providers/local.h"
#include "providers/runner_call.h"

#define ARCHIVE "source.tar"
#define PACK_TIMEOUT                                                                               \
	(5 * MINUTE) /* for the fetch, and again for the packing; both fit in a lease */
#define PACK_PROCESSES 256
#define PACK_MAX_OUTPUT ((int64_t)4096)

extern const char e2b_source_script[];

static void plan_packing(const struct job *wanted, struct job *job)
{
	struct step *step;

	*job = (struct job){ .id = xstrdup(wanted->id),
			     .timeout_ms = PACK_TIMEOUT,
			     .max_output_bytes = E2B_MAX_SOURCE + 2 * PACK_MAX_OUTPUT,
			     .max_tree_bytes = wanted->max_tree_bytes,
			     .commit = xstrdup(wanted->commit),
			     .depth = wanted->depth };
	step = job_add_step(job, "pack", JOB_MAIN_TREE);
	step->setup = true;
	step->timeout_ms = PACK_TIMEOUT;
	step->processes = PACK_PROCESSES;
	step->max_output_bytes = PACK_MAX_OUTPUT;
	step->max_file_bytes = E2B_MAX_SOURCE;
	list_split(&step->argv, "sh -c", " ");
	list_add(&step->argv, e2b_source_script);
	list_add(&step->argv, "pack");
	list_add(&step->argv, job->commit);
	list_add(&step->argv, number_text(job->depth).text);
	list_add(&step->argv, ARCHIVE);
	list_add(&step->collect, ARCHIVE);
}

static int take_archive(struct outcome *outcome, struct buf *archive, struct error *err)
{
	struct collected_file *file = outcome->collected.files;

	if (changes_check_step(outcome, ERR_FETCH_FAILED, err) < 0)
		return -1;
	if (outcome->collected.count != 1 || (int64_t)file->data.len != file->size)
		return error_set(
			err, ERR_LIMIT_EXCEEDED,
			"the commit takes over %s, which is the most that 'e2b' uploads; lower checkout.depth",
			size_text(E2B_MAX_SOURCE).text);
	*archive = file->data;
	file->data = (struct buf){ 0 };
	return 0;
}

int e2b_pack_source(struct fleet *fleet, const struct provider_run *run, struct buf *archive,
		    struct error *err)
{
	auto_order struct order order = { xstrdup("namespace") };
	auto_job struct job job = { 0 };
	auto_result struct result result = { 0 };
	auto_close int connection = -1;
	const char *runner;

	if (run->job->lfs)
		return error_set(
			err, ERR_UNSUPPORTED,
			"the provider 'e2b' cannot check out files in Git LFS; turn checkout.lfs off, or use another provider");
	plan_packing(run->job, &job);
	if (local_name_repo(run->repo, &order, err) < 0 ||
	    (connection = fleet_connect_any(fleet, &runner, err)) < 0 ||
	    runner_call_run(connection, &order, &job, &result, err) < 0)
		return -1;
	return take_archive(&result.outcomes[0], archive, err);
}
