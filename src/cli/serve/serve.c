#include <malloc.h>

#include "api/server.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "cli/interrupt.h"
#include "serve/commands.h"
#include "serve/lockdown.h"
#include "stack/stack.h"
#include "store/store.h"
#include "store/time_limits.h"

static void tune_process(void)
{
	/* Each client of a stream holds a descriptor. */
	allow_many_descriptors();
	/* Left alone, glibc gives each thread a heap, and stops handing large blocks back. */
	mallopt(M_ARENA_MAX, 2);
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
}

static int serve(struct stack *stack, struct error *err)
{
	struct service *service = &stack->service;
	auto_with(app_release) struct app app = { 0 };
	auto_with(agents_release) struct agents agents = { 0 };
	auto_with(server_release) struct server server = { .actions = stack->actions };
	int64_t grace = 0;
	int status;

	db_start_serving(service->db);
	if (app_init(&app, service, err) < 0 || agents_init(&agents, service, err) < 0 ||
	    lockdown(err) < 0 || server_start(&server, &app, &agents, err) < 0)
		return -1;
	if ((status = stack_start(stack, err)) == 0) {
		log_info("listening", "url", server.url, "version", RANPROOF_VERSION, "app",
			 service->config->github.app_id);
		interrupt_wait();
		log_info("stopping");
		grace = service->config->shutdown_timeout;
	}
	/* Requests are still taken meanwhile: what they store is done after the restart. */
	server.draining = true;
	db_start_stopping(service->db);
	stack_stop(stack, monotonic_ms() + grace);
	return status;
}

int serve_command(int argc, char **argv, struct error *err)
{
	auto_free char *file = NULL;
	const struct flag flags[] = { { "config", FLAG_TEXT, &file }, { NULL } };
	auto_close int claim = -1;
	auto_stack struct stack stack = { 0 };

	if (flags_parse(argc, argv, flags, NULL, err) < 0 ||
	    config_load(file, &stack.config, err) < 0)
		return -1;
	log_set_level(log_level_by_name(stack.config.log_level));
	if (store_claim(stack.config.data_dir, &claim, err) < 0 ||
	    stack_build_service(&stack, NULL, err) < 0)
		return -1;
	tune_process();
	interrupt_block();
	return serve(&stack, err);
}
