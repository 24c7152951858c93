/* ranproof conform: puts a provider through the result contract. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/terminal.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "conform/suite.h"
#include "runs/control.h"
#include "standalone/commands.h"
#include "standalone/standalone.h"

/* How many cases run at once. With more, those with a short timeout would be starved. */
#define AT_ONCE 4

static void cancel_all(void *context)
{
	const struct suite *suite = context;
	struct error err;

	for (size_t i = 0; i < suite->count; i++)
		if (run_cancel(suite->service, suite->trials[i].id, &err) < 0)
			print_note("%s", err.message);
}

static void print_row(const json_t *row)
{
	const char *detail = json_text_at(row, "detail");
	auto_buf struct buf plain = { 0 };

	printf("%-8s %s\n", json_text_at(row, "result"), json_text_at(row, "title"));
	if (detail) {
		terminal_strip(&plain, detail, strlen(detail));
		printf("%-8s   %s\n", "", buf_text(&plain));
	}
	fflush(stdout);
}

/* Returns how many cases failed. */
static int judge_all(const struct suite *suite, bool json, struct error *err)
{
	auto_json json_t *rows = json_array();
	int failed = 0, passed = 0;

	if (!json)
		printf("%-8s %s\n", "RESULT", "CASE");
	for (size_t i = 0; i < suite->count; i++) {
		json_t *row;

		if (suite_judge(suite, i, &row, err) < 0)
			return -1;
		json_array_append_new(rows, row);
		failed += streq(json_text_at(row, "result"), "FAIL");
		passed += streq(json_text_at(row, "result"), "pass");
		if (!json)
			print_row(row);
	}
	if (json)
		print_json(rows);
	else
		printf("\n%d of %zu passed, %d failed\n", passed, suite->count, failed);
	return failed;
}

static int run_suite(struct stack *stack, struct suite *suite, bool json, struct error *err)
{
	int failed;

	interrupt_block_with_hangup();
	if (stack_start(stack, err) < 0 || interrupt_catch(cancel_all, suite, err) < 0)
		return -1;
	if ((failed = judge_all(suite, json, err)) < 0)
		cancel_all(suite);
	for (size_t i = 0; i < suite->count; i++)
		standalone_await_cleaning(suite->service->db, suite->trials[i].id);
	if (interrupt_finish())
		return 128 + SIGINT;
	return failed < 0 ? -1 : failed > 0;
}

static int build_stack(struct invocation *invocation, struct stack *stack, struct error *err)
{
	const struct request *request = &invocation->request;
	struct config *config = &stack->config;
	bool on_actions = streq(request->provider, "actions");

	/* Some cases need tasks of their own, which a client cannot give to a service. */
	if (environment("RANPROOF_URL"))
		return error_set(
			err, ERR_USAGE,
			"conform cannot test the service at RANPROOF_URL; unset that to test this machine, or run it on the service's machine with the service's --config");
	if (!request->provider)
		return error_set(err, ERR_USAGE, "nothing to test; give --provider NAME");
	if (on_actions && !request->repo)
		return error_set(err, ERR_USAGE, "the provider 'actions' needs --repo OWNER/NAME");
	if (config_load(invocation->config_file, config, err) < 0)
		return -1;
	config->sandbox.allow_rlimits = true;
	if (config->policy.limits.local_jobs > AT_ONCE)
		config->policy.limits.local_jobs = AT_ONCE;
	project_release(&config->project);
	if (suite_project(&config->project, err) < 0)
		return -1;
	return stack_build_temporary(
		stack,
		(struct stack_needs){ .github = request->repo != NULL, .runner = !on_actions },
		err);
}

int conform_command(int argc, char **argv, struct error *err)
{
	auto_invocation struct invocation invocation = { 0 };
	struct request *request = &invocation.request;
	const struct flag flags[] = {
		{ "provider", FLAG_TEXT, &request->provider },
		{ "repo", FLAG_TEXT, &request->repo },
		{ "json", FLAG_SWITCH, &invocation.json },
		{ "config", FLAG_TEXT, &invocation.config_file },
		{ NULL },
	};
	auto_stack struct stack stack = { 0 };
	auto_suite struct suite suite = { 0 };
	int status;

	if (flags_parse(argc, argv, flags, NULL, err) < 0 ||
	    build_stack(&invocation, &stack, err) < 0 ||
	    suite_submit(&suite, &stack.service, request->provider, request->repo, err) < 0)
		return -1;
	status = run_suite(&stack, &suite, invocation.json, err);
	stack_stop(&stack, 0);
	return status;
}
