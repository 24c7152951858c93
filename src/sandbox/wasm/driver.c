#include "wasm/driver.h"

#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "supervisor/process.h"
#include "wasm/guest.h"
#include "wasm/snippet.h"

#define DEFAULT_MEMORY ((int64_t)512 << 20)

/*
 * This is well short of 4 GiB, where QuickJS would run out of addresses before it asked for more.
 */
#define MAX_MEMORY ((int64_t)2 << 30)

static const char isolation[] = "sandbox wasm\n"
				"limits linear-memory\n"
				"seccomp true\n"
				"separate_user false\n";

static int check_job(const struct job *job, struct error *err)
{
	const struct step *step = &job->steps[0];

	if (job->step_count != 1 || step->argv.len != 1 || !streq(step->argv.items[0], JOB_SNIPPET))
		return error_set(err, ERR_BAD_JOB,
				 "the provider 'wasm' runs only a single snippet");
	return 0;
}

static void run_job(struct job *job, struct root *root)
{
	struct channel *channel = root->channel;
	struct step *step = &job->steps[0];
	struct output output;
	struct snippet snippet = { step, &output, root, .ending.kind = ENDING_NOT_STARTED };

	step->memory_bytes =
		MIN(step->memory_bytes ? step->memory_bytes : DEFAULT_MEMORY, MAX_MEMORY);
	step->timeout_ms = MIN(step->timeout_ms, job->timeout_ms);
	root->deadline = monotonic_ms() + step->timeout_ms;
	root->quota = job->max_tree_bytes;
	channel_emit(channel, (struct event){ .kind = EVENT_JOB_STARTED,
					      .data = isolation,
					      .len = strlen(isolation) });
	output_open(&output, channel, 0, step->max_output_bytes,
		    output_allowance(job, 0, job->max_output_bytes));
	snippet_run(&snippet, &snippet.ending.reason);
	output_close(&output);
	channel_emit(channel, step_ending_event(&snippet.ending, 0));
}

/*
 * `reason` gets a code if the job ends early. The job is read even if QuickJS cannot start, so that
 * its sender's write does not fail.
 */
static void serve_job(struct root *root, struct error *reason)
{
	auto_job struct job job = { 0 };
	struct error err, refusal;
	bool prepared = guest_prepare(&refusal) == 0;

	if (channel_receive(root->channel, &job, &err) < 0 || check_job(&job, &err) < 0)
		*reason = err;
	else if (!prepared)
		*reason = refusal;
	else
		run_job(&job, root);
	if (root->channel->cancelled)
		error_fill(reason, ERR_CANCELLED, 0, "the job was cancelled");
}

void wasm_drive(const struct sandbox_options *options, int connection, int starter,
		const struct wasm_workspace *workspace)
{
	struct flags flags = { .lifeline = true };
	struct channel channel;
	struct root root = { workspace, options, &channel };
	struct event ended = { .kind = EVENT_JOB_ENDED };
	struct error reason = { 0 };

	if (dup2(connection, STDIN_FILENO) < 0 || dup2(connection, STDOUT_FILENO) < 0)
		_exit(1);
	if (connection > STDOUT_FILENO)
		close(connection);
	if (channel_open(&channel, &flags, &reason) < 0)
		_exit(1);
	channel.starter = starter;
	serve_job(&root, &reason);
	event_set_reason(&ended, &reason);
	channel_emit(&channel, ended);
	channel_close(&channel);
	root_close(&root);
	wait(NULL);
	_exit(0);
}

int wasm_warm(struct error *err)
{
	return guest_prepare(err);
}

int wasm_start(const struct sandbox_options *options, struct sandbox *sandbox, struct error *err)
{
	int theirs;

	if (sandbox_fork(sandbox, &theirs, err) < 0)
		return -1;
	if (sandbox->pid)
		return 0;
	/* As if it had been spawned: with none of our descriptors, and no environment. */
	process_keep_fds((const int[]){ STDIN_FILENO, STDOUT_FILENO, theirs }, 3);
	for (char **variable = environ; *variable; variable++)
		explicit_bzero(*variable, strlen(*variable));
	wasm_drive(options, theirs, -1, NULL);
}
