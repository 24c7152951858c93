#include "cli/service/stack.h"

#include <unistd.h>

#include "base/id.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/invocation.h"
#include "cli/local.h"
#include "cli/service/workspace_upload.h"
#include "config/repository.h"
#include "providers/e2b.h"
#include "runs/callback.h"
#include "store/store.h"

#define STANDALONE_PATIENCE 5 /* some six seconds of retries: someone is waiting */

const char *personal_token(void)
{
	return environment("GH_TOKEN") ? environment("GH_TOKEN") : environment("GITHUB_TOKEN");
}

void stack_be_quiet(struct stack *stack)
{
	if (!environment("RANPROOF_LOG_LEVEL"))
		replace_string(&stack->config.log_level, "error");
	log_set_level(log_level_by_name(stack->config.log_level));
}

static int add_temporary_service(struct stack *stack, const char *runner_socket, struct error *err)
{
	stack->config.workers = 2;
	stack->config.actions.live = false; /* no runner could call it */
	if (store_open(NULL, &stack->db, err) < 0 ||
	    (runner_socket && fleet_new(runner_socket, NULL, &stack->fleet, err) < 0))
		return -1;
	stack->service = service_new(&stack->config, stack->db, stack->github, stack->fleet);
	stack->service->patience = STANDALONE_PATIENCE;
	return 0;
}

static int add_temporary_runner(struct stack *stack, struct error *err)
{
	auto_free char *state_dir = NULL, *name = random_hex(8), *socket_path = NULL;

	stack->config.sandbox.pool = 1;
	if (user_state_dir(&state_dir, err) < 0)
		return -1;
	socket_path = xasprintf("%s/%s.sock", state_dir, name);
	return keeper_start(&stack->keeper, &stack->config, state_dir, socket_path, err);
}

int stack_build_standalone(struct stack *stack, bool with_runner, struct error *err)
{
	struct config *config = &stack->config;
	const char *token = personal_token();

	if (!config->github.app_id && !token)
		return error_set(
			err, ERR_NOT_CONFIGURED,
			"a repository needs access to GitHub; set GH_TOKEN (`gh auth token` prints one), configure an App, or set RANPROOF_URL");
	stack_be_quiet(stack);
	if ((with_runner && add_temporary_runner(stack, err) < 0) ||
	    github_new(config, token, &stack->github, err) < 0)
		return -1;
	return add_temporary_service(stack, stack->keeper.socket_path, err);
}

int stack_build_without_github(struct stack *stack, struct error *err)
{
	stack_be_quiet(stack);
	if (add_temporary_runner(stack, err) < 0)
		return -1;
	return add_temporary_service(stack, stack->keeper.socket_path, err);
}

int stack_build_for_e2b(struct stack *stack, const char *dir, struct error *err)
{
	struct config *config = &stack->config;

	if (!config->e2b.api_key_file)
		return error_set(err, ERR_NOT_CONFIGURED,
				 "the provider 'e2b' needs a key; set e2b.api_key_file");
	stack_be_quiet(stack);
	/* A run that names no source has the operator's tasks, so these take their place. */
	project_release(&config->project);
	if (check_project_dir(dir, err) < 0 || check_holds_no_key(dir, config, err) < 0 ||
	    archive_directory(dir, E2B_MAX_SOURCE, &config->e2b.dir, err) < 0 ||
	    project_load(dir, config->policy.limits.yaml_size, &config->project, err) < 0)
		return -1;
	return add_temporary_service(stack, NULL, err);
}

int open_configured_store(const struct config *config, struct db **db, struct error *err)
{
	auto_free char *path = store_path(config->data_dir);

	if (!config->database_url)
		return store_open(config->data_dir, db, err);
	if (access(path, F_OK) == 0)
		return error_set(
			err, ERR_INVALID_CONFIG,
			"'database_url' is set, but there is a store in '%s'; run `ranproof migrate`, or move that file aside",
			path);
	return store_connect(config->database_url, db, err);
}

int stack_build_service(struct stack *stack, const char *token, struct error *err)
{
	const struct config *config = &stack->config;
	const char *theirs = config->sandbox.runner_socket;
	bool with_ours = !theirs && !config->runners.addresses.len;
	auto_free char *state_dir = xasprintf("%s/runner", config->data_dir),
		       *ours = xasprintf("%s/runner.sock", config->data_dir);

	if (with_ours && keeper_start(&stack->keeper, config, state_dir, ours, err) < 0)
		return -1;
	if (fleet_new(with_ours ? ours : theirs, &config->runners, &stack->fleet, err) < 0)
		return -1;
	if ((config->github.app_id || token) && github_new(config, token, &stack->github, err) < 0)
		return -1;
	if (open_configured_store(config, &stack->db, err) < 0)
		return -1;
	stack->service = service_new(config, stack->db, stack->github, stack->fleet);
	return callback_load_key(stack->service, err);
}

void stack_release(struct stack *stack)
{
	service_free(stack->service);
	fleet_free(stack->fleet);
	github_free(stack->github);
	db_free(stack->db);
	keeper_release(&stack->keeper);
	config_release(&stack->config);
}
