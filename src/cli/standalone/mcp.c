/* `ranproof mcp`: MCP on standard input and output, a message a line. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "cli/toolchains.h"
#include "mcp/mcp.h"
#include "remote/client.h"
#include "runs/control.h"
#include "stack/stack.h"
#include "standalone/commands.h"
#include "store/store.h"

#define MAX_LINE ((size_t)16 << 20)
#define MAX_AT_ONCE 64
#define CLEAN_TIMEOUT (30 * SECOND)

struct session {
	struct caller caller; /* if it has no service, messages are relayed to RANPROOF_URL */
	pthread_mutex_t lock; /* guards standard output, and the count */
	pthread_cond_t answered;
	int unanswered;
};

struct question {
	struct session *session;
	json_t *message;
};

static void print_answer(struct session *session, json_t *answer)
{
	auto_free char *text = json_text(answer);
	LOCK(&session->lock);

	json_decref(answer);
	puts(text);
	fflush(stdout);
}

static json_t *relay_to_service(const json_t *message)
{
	struct mcp_headers headers = mcp_headers_for(message);
	auto_list struct list lines = { 0 };
	json_t *answer;
	struct error err;

	if (headers.version) {
		list_addf(&lines, "MCP-Protocol-Version: %s", headers.version);
		list_addf(&lines, "Mcp-Method: %s", headers.method);
	}
	if (headers.version && headers.name && made_of(headers.name, ALPHANUMERIC "_-."))
		list_addf(&lines, "Mcp-Name: %s", headers.name);
	return client_post_once("/mcp", &lines, message, &answer, &err) < 0
		       ? mcp_error(message, MCP_INTERNAL_ERROR, err.message)
		       : answer;
}

static void add_unanswered(struct session *session, int change)
{
	LOCK(&session->lock);

	while (session->unanswered + change > MAX_AT_ONCE)
		pthread_cond_wait(&session->answered, &session->lock);
	session->unanswered += change;
	pthread_cond_broadcast(&session->answered);
}

static void *answer_question(void *context)
{
	struct question *question = context;
	struct session *session = question->session;

	print_answer(session, session->caller.service
				      ? mcp_answer(&session->caller, question->message)
				      : relay_to_service(question->message));
	json_decref(question->message);
	free(question);
	add_unanswered(session, -1);
	return NULL;
}

/* Each request has a thread, so that a slow run holds up no other call. */
static void take_line(struct session *session, const struct buf *line)
{
	auto_json json_t *message = NULL;
	struct question *question;
	pthread_t thread;
	struct error err;
	json_t *refusal;

	if (!buf_text(line)[strspn(buf_text(line), " \t\r")])
		return;
	refusal = json_parse_request(line, &message, &err) < 0
			  ? mcp_error(NULL, MCP_PARSE_ERROR, err.message)
			  : mcp_refusal(message, NULL);
	if (refusal)
		print_answer(session, refusal);
	if (refusal || !mcp_expects_answer(message))
		return;
	question = xcalloc(1, sizeof(*question));
	*question = (struct question){ session, steal(message) };
	add_unanswered(session, 1);
	if (pthread_create(&thread, NULL, answer_question, question) == 0)
		pthread_detach(thread);
	else
		answer_question(question);
}

/* Returns 0 at the end of the input, and 1 at SIGINT or SIGTERM. */
static int read_lines(struct session *session, struct error *err)
{
	auto_close int signals = interrupt_descriptor();
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN }, { signals, POLLIN } };
	auto_buf struct buf line = { 0 };
	char chunk[65536];
	ssize_t got;

	while (poll(fds, COUNT(fds), -1) >= 0 && !fds[1].revents &&
	       (got = read(STDIN_FILENO, chunk, sizeof(chunk))) > 0) {
		for (ssize_t i = 0; i < got; i++) {
			if (chunk[i] != '\n') {
				buf_putc(&line, chunk[i]);
				continue;
			}
			take_line(session, &line);
			buf_release(&line);
		}
		if (line.len > MAX_LINE)
			return error_set(err, ERR_TOO_LARGE, "a message is over 16 MiB");
	}
	if (!fds[1].revents)
		take_line(session, &line);
	return fds[1].revents != 0;
}

static void await_answers(struct session *session)
{
	LOCK(&session->lock);

	while (session->unanswered)
		pthread_cond_wait(&session->answered, &session->lock);
}

/* This store may never be opened again, so runs are cancelled and cleaned up before we exit. */
static void cancel_and_clean(struct service *service, const struct token *token)
{
	int64_t deadline = monotonic_ms() + CLEAN_TIMEOUT, rows = 0;
	auto_list struct list ids = { 0 };
	struct error err;

	run_list(service->db, &(struct run_filter){ token->id }, 1000, &ids, &err);
	for (size_t i = 0; i < ids.len; i++)
		run_cancel(service, ids.items[i], &err);
	for (size_t i = 0; i < ids.len; i++)
		while (work_count(service->db, ids.items[i], &rows, &err) == 0 && rows &&
		       monotonic_ms() < deadline)
			usleep(2000);
}

/* Takes the first data directory that no other `ranproof mcp` is using. */
static int claim_own_store(struct config *config, int *claim, struct error *err)
{
	auto_free char *state_dir = NULL;

	if (user_state_dir(&state_dir, err) < 0)
		return -1;
	free_pointer(&config->database_url);
	for (int number = 1;; number++) {
		free(config->data_dir);
		config->data_dir = xasprintf("%s/mcp-%d", state_dir, number);
		if (store_claim(config->data_dir, claim, err) == 0)
			return 0;
		close_fd(claim);
		if (!error_is(err, ERR_STORE_BUSY))
			return -1;
	}
}

static int serve_in_process(struct session *session, const char *file, struct token *token,
			    struct error *err)
{
	auto_close int claim = -1;
	auto_stack struct stack stack = { 0 };
	int status;

	if (config_load(file, &stack.config, err) < 0 ||
	    claim_own_store(&stack.config, &claim, err) < 0)
		return -1;
	stack_be_quiet(&stack);
	stack.config.sandbox.allow_rlimits = true;
	stack.config.actions.live = false; /* there is no server that a warm runner could call */
	if (stack.config.sandbox.find_toolchains)
		toolchains_find(NULL, &stack.config.sandbox);
	if (stack_build_service(&stack, personal_token(), err) < 0)
		return -1;
	interrupt_block_with_hangup();
	if (stack_start(&stack, err) < 0)
		return -1;
	session->caller = (struct caller){ &stack.service, token };
	/* A client that has closed its output still gets the answers to what it asked. */
	if ((status = read_lines(session, err)) == 0)
		await_answers(session);
	cancel_and_clean(&stack.service, token);
	stack_stop(&stack, 0);
	await_answers(session);
	return status;
}

int mcp_command(int argc, char **argv, struct error *err)
{
	static struct session session = { .lock = PTHREAD_MUTEX_INITIALIZER,
					  .answered = PTHREAD_COND_INITIALIZER };
	auto_token struct token token = { xstrdup("mcp"), xstrdup("mcp") };
	auto_free char *file = NULL, *scope = NULL;
	const struct flag flags[] = { { "scope", FLAG_TEXT, &scope },
				      { "repo", FLAG_LIST, &token.repos },
				      { "config", FLAG_TEXT, &file },
				      { NULL } };
	int status;

	if (flags_parse(argc, argv, flags, NULL, err) < 0)
		return -1;
	if (scope && !streq(scope, "tasks") && !streq(scope, "exec"))
		return error_set(err, ERR_USAGE,
				 "--scope is 'tasks' or 'exec'; approvals need a service");
	list_add(&token.scopes, scope ? scope : "exec");
	if (!environment("RANPROOF_URL"))
		return serve_in_process(&session, file, &token, err) < 0 ? -1 : 0;
	if (scope || token.repos.len)
		return error_set(
			err, ERR_USAGE,
			"with RANPROOF_URL, the token sets the scope and the repositories");
	interrupt_block_with_hangup();
	if ((status = read_lines(&session, err)) == 0)
		await_answers(&session);
	return status < 0 ? -1 : 0;
}
