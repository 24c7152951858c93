#include "supervisor/outcome.h"

#include <inttypes.h>
#include <sys/wait.h>

static void blame_processes(struct outcome *outcome, const struct step *step)
{
	error_fill(&outcome->reason, ERR_TOO_MANY_PROCESSES, 0,
		   "the command asked for more than %" PRId64
		   " processes and threads at once; raise the limit, or run fewer",
		   step->processes);
}

static void decide_timeout(struct outcome *outcome, const struct evidence *evidence,
			   const struct step *step)
{
	outcome->ending = ENDING_TIMED_OUT;
	if (evidence->stop == STOP_JOB_TIME)
		error_fill(
			&outcome->reason, ERR_JOB_TIMED_OUT, 0,
			"the job ran out of time during this step (limits.job_timeout); run less in one job");
	else if (evidence->fork_refused)
		blame_processes(outcome, step);
	else
		error_fill(&outcome->reason, ERR_TIMED_OUT, 0,
			   "the command was still running after %" PRId64
			   " ms; raise the timeout if it needs longer",
			   step->timeout_ms);
}

/* A refused fork is an error that the program sees. If it then exits 0, it has coped. */
static void decide_exit(struct outcome *outcome, const struct evidence *evidence,
			const struct step *step)
{
	int status = evidence->wait_status;

	if (evidence->fork_refused)
		blame_processes(outcome, step);
	if (evidence->fork_refused && status != 0) {
		outcome->ending = ENDING_TOO_MANY_PROCESSES;
		return;
	}
	outcome->ending = WIFEXITED(status) ? ENDING_EXITED : ENDING_SIGNALED;
	outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
	if (evidence->trouble.code[0])
		outcome->reason = evidence->trouble;
}

void outcome_decide(struct outcome *outcome, const struct evidence *evidence,
		    const struct step *step)
{
	*outcome = (struct outcome){ .ending = ENDING_LOST, .ms = outcome->ms };
	if (evidence->stop == STOP_CANCELLED) {
		outcome->ending = ENDING_CANCELLED;
	} else if (evidence->oom_killed) {
		/* Whatever the status: nothing may have noticed that a process went missing. */
		outcome->ending = ENDING_OUT_OF_MEMORY;
		error_fill(
			&outcome->reason, ERR_OUT_OF_MEMORY, 0,
			"the kernel killed a process for want of memory, under a limit of %" PRId64
			" bytes; raise the limit, or use less",
			step->memory_bytes);
	} else if (evidence->stop == STOP_STEP_TIME || evidence->stop == STOP_JOB_TIME) {
		decide_timeout(outcome, evidence, step);
	} else if (evidence->exited) {
		decide_exit(outcome, evidence, step);
	} else {
		error_fill(
			&outcome->reason, ERR_SANDBOX_DIED, 0,
			"the sandbox was killed from outside while the command ran; run it again");
	}
}

struct event outcome_event(const struct outcome *outcome, int step)
{
	struct event event = { .kind = EVENT_STEP_ENDED,
			       .step = step,
			       .ending = outcome->ending,
			       .status = outcome->status,
			       .ms = outcome->ms };

	event_set_reason(&event, &outcome->reason);
	return event;
}
