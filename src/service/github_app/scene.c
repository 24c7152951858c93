#include "github_app/scene.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/text.h"
#include "github/auth.h"
#include "github/rest.h"
#include "job/names.h"
#include "store/checks.h"

const char *field_text(const json_t *fields, const char *path)
{
	return json_string_value(json_object_get(fields, path));
}

int64_t field_number(const json_t *fields, const char *path)
{
	return json_integer_value(json_object_get(fields, path));
}

void scene_init(struct scene *scene, struct engine *engine, const struct work *work)
{
	json_t *fields = json_restore(work->payload);

	*scene = (struct scene){
		.engine = engine,
		.work = work,
		.fields = fields,
		.wait_ms = WORK_DONE,
	};
	scene->repo = (struct repo){
		.github = engine->github,
		.id = field_number(fields, "repository.id"),
		.installation = field_number(fields, "installation.id"),
		.name = xstrdup(field_text(fields, "repository.full_name")),
	};
}

bool scene_is_polled(const struct scene *scene)
{
	return json_flag_at(scene->fields, "polled");
}

int scene_open(struct scene *scene, struct error *err)
{
	int64_t max_bytes = scene->engine->config->policy.limits.yaml_size;

	if (quota_take_event(&scene->engine->github->quota, scene->repo.installation, now_ms(),
			     err) < 0 ||
	    auth_require(&scene->repo, "checks:write pull_requests:read", err) < 0 ||
	    repo_open(&scene->repo, err) < 0)
		return -1;
	if (repo_project(&scene->repo, NULL, max_bytes, &scene->project_text, &scene->project,
			 err) >= 0)
		return 0;
	if (!error_is(err, ERR_INVALID_CONFIG))
		return -1;
	scene->project_fault = *err;
	project_release(&scene->project);
	return 0;
}

int scene_load_pull(struct scene *scene, int64_t number, struct error *err)
{
	auto_free char *path = xasprintf("/pulls/%" PRId64, number);
	auto_json json_t *json = NULL;
	int64_t read_ms = now_ms();

	if (rest_get(&scene->repo, path, &json, err) < 0)
		return -1;
	if (!is_commit_id(json_text_at(json, "head.sha")) ||
	    !is_commit_id(json_text_at(json, "base.sha")) || !json_text_at(json, "user.login"))
		return error_set(err, ERR_GITHUB_REFUSED,
				 "GitHub's description of %s is incomplete", path);
	scene->pull = (struct pull){
		.number = number,
		.head = xstrdup(json_text_at(json, "head.sha")),
		.base = xstrdup(json_text_at(json, "base.sha")),
		.read_ms = read_ms,
		.author = xstrdup(json_text_at(json, "user.login")),
		.open = streq(json_text_at(json, "state"), "open"),
		.draft = json_flag_at(json, "draft"),
		.from_fork = json_number_at(json, "head.repo.id") != scene->repo.id,
		.onto_default = streq(json_text_at(json, "base.ref"), scene->repo.default_branch),
		.updated_ms = parse_timestamp(json_text_at(json, "updated_at")),
	};
	return 0;
}

int scene_begin(struct scene *scene, struct transaction *transaction, struct error *err)
{
	if (transaction_begin(transaction, scene->engine->db, DURABLE, err) < 0)
		return -1;
	return work_hold(scene->engine->db, scene->work, err);
}

int scene_finish(struct scene *scene, struct transaction *transaction, struct error *err)
{
	if (scene->wait_ms == WORK_DONE && work_finish(scene->engine->db, scene->work, err) < 0)
		return -1;
	return transaction_commit(transaction, err);
}

int scene_cancel_runs(struct scene *scene, const char *spared, struct error *err)
{
	struct db *db = scene->engine->db;
	auto_list struct list ids = { 0 };
	int cancelled = 0;

	if (check_list_running(db, scene->repo.id, scene->pull.number, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		auto_check struct check check = { 0 };

		if (check_load(db, ids.items[i], &check, err) < 0)
			return -1;
		if (streq(check.head, spared) || id_time(check.id, "run_") > scene->pull.read_ms)
			continue;
		if (engine_cancel(scene->engine, check.run_id, err) < 0)
			return -1;
		cancelled++;
	}
	return cancelled;
}

void scene_release(struct scene *scene)
{
	json_decref(scene->fields);
	repo_release(&scene->repo);
	free(scene->pull.head);
	free(scene->pull.base);
	free(scene->pull.author);
	project_release(&scene->project);
	buf_release(&scene->project_text);
	*scene = (struct scene){ 0 };
}
