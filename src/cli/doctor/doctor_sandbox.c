/* Finds out what the `namespace` provider can enforce here, by trying. */
#include "doctor/doctor.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "job/result.h"
#include "launch/namespace.h"

#define PROBE_MEMORY (32 << 20)
#define PROBE_PROCESSES 16

/* Each command ends as `expected` if the guard holds. */
static const struct probe {
	const char *claim, *command;
	enum ending expected;
	const char *with_rlimits; /* what to say if it merely failed */
	const char *remedy;       /* for what is a gap and not a fault */
} probes[] = {
	{ "commands run without privileges",
	  "[ $(id -u) != 0 ] && grep -q '^CapEff:.0*$' /proc/self/status", ENDING_EXITED },
	{ "the host's files are hidden or read-only",
	  "[ ! -e /etc/shadow ] && ! touch /usr/x && touch /workspace/x", ENDING_EXITED },
	{ "there is no network", "[ $(grep -c . /proc/net/route) -le 1 ]", ENDING_EXITED },
	{ "system calls are filtered", "grep -q '^Seccomp:.2' /proc/self/status", ENDING_EXITED },
	{ "a timeout ends a step", "sleep 60", ENDING_TIMED_OUT },
	{ "memory is limited", "head -c 200000000 /dev/zero | tail -c 100000000 >/dev/null",
	  ENDING_OUT_OF_MEMORY,
	  "memory is limited only for each process, and running out looks like any failure" },
	{ "processes are limited", "for i in $(seq 40); do sleep 9 & done",
	  ENDING_TOO_MANY_PROCESSES,
	  "processes are limited, but meeting the limit looks like any failure" },
	{ "git is there, for repositories and patches", "git --version", ENDING_EXITED,
	  .remedy = "git is missing, so --repo and patches cannot work locally; install it" },
};

static void plan_probes(struct job *job)
{
	*job = (struct job){ .id = xstrdup("doctor"),
			     .timeout_ms = 2 * MINUTE,
			     .max_output_bytes = 1 << 20,
			     .max_tree_bytes = 1 << 20 };
	for (size_t i = 0; i < COUNT(probes); i++) {
		struct step *step = job_add_step(job, probes[i].claim, JOB_MAIN_TREE);

		list_split(&step->argv, "sh -c", " ");
		list_add(&step->argv, probes[i].command);
		step->timeout_ms = probes[i].expected == ENDING_TIMED_OUT ? 100 : 20 * SECOND;
		step->memory_bytes = probes[i].expected == ENDING_OUT_OF_MEMORY ? PROBE_MEMORY : 0;
		step->processes = PROBE_PROCESSES;
		step->max_output_bytes = 4096;
	}
}

static int run_probes(const struct sandbox_options *options, struct result *result,
		      struct error *err)
{
	auto_with(event_reader_release) struct event_reader reader = { 0 };
	auto_sandbox struct sandbox sandbox = { 0 };
	auto_buf struct buf text = { 0 }, events = { 0 };
	struct event event;
	struct error ignored;

	if (namespace_start(options, &sandbox, err) < 0)
		return -1;
	job_encode(result->job, &text);
	write_all(sandbox.fd, text.data, text.len, &ignored);
	read_all(sandbox.fd, &events, 1 << 20, &ignored);
	sandbox_wait(&sandbox);
	event_reader_add(&reader, events.data, events.len);
	while (event_reader_next(&reader, &event, err) > 0 && result_add(result, &event, err) == 0)
		;
	if (!result->ended)
		return error_set(err, ERR_RUNNER_LOST,
				 "the supervisor stopped without finishing; reinstall ranproof");
	if (result->reason.code)
		return error_set(err, code_from_text(result->reason.code), "%s",
				 result->reason.message);
	return 0;
}

static void report_probe(struct examination *examination, const struct probe *probe,
			 const struct outcome *outcome, bool rlimits)
{
	if (probe->expected == ENDING_EXITED ? outcome_passed(outcome)
					     : outcome->ending == probe->expected)
		finding(examination, HEALTH_GOOD, "%s", probe->claim);
	else if (rlimits && probe->with_rlimits && outcome_failed(outcome))
		finding(examination, HEALTH_GAP, "%s", probe->with_rlimits);
	else if (probe->remedy && outcome_failed(outcome))
		finding(examination, HEALTH_GAP, "%s", probe->remedy);
	else
		finding(examination, HEALTH_BAD, "could not confirm that %s: %s", probe->claim,
			outcome->reason.message ? outcome->reason.message
						: ending_name(outcome->ending));
}

static int try_probes(struct examination *examination, const struct sandbox_options *options,
		      struct error *err)
{
	auto_job struct job job = { 0 };
	auto_result struct result result = { 0 };

	plan_probes(&job);
	result_init(&result, &job);
	if (run_probes(options, &result, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(probes); i++)
		report_probe(examination, &probes[i], &result.outcomes[i], options->allow_rlimits);
	if (result.isolation && strstr(result.isolation, "separate_user false"))
		finding(examination, HEALTH_GAP,
			"on the host, commands have this user's id; give the service's runner a user of its own, or run as root");
	return 0;
}

void examine_sandbox(struct examination *examination, const struct config *config)
{
	const struct sandbox_config *settings = &config->sandbox;
	struct sandbox_options options = { .toolchains = settings->toolchains,
					   .hidden = settings->hidden,
					   .env = settings->env,
					   .path = settings->path };
	auto_free char *state_dir = NULL;
	struct error err;
	int status = user_state_dir(&state_dir, &err);

	puts("namespace: sandboxes on this machine");
	options.state_dir = state_dir;
	if (status == 0 && (status = try_probes(examination, &options, &err)) < 0 &&
	    error_is(&err, ERR_NO_CGROUP)) {
		finding(examination, HEALTH_GAP, "%s", err.message);
		if (!settings->allow_rlimits)
			finding(examination, HEALTH_GAP,
				"so the CLI uses rlimits if systemd-run cannot get it one, and a service started from here refuses local jobs unless sandbox.allow_rlimits is set");
		options.allow_rlimits = true;
		status = try_probes(examination, &options, &err);
	}
	if (status < 0 && settings->runner_socket && error_is(&err, ERR_NO_NAMESPACES))
		finding(examination, HEALTH_GAP,
			"none can be made here, but the service leaves that to the runner at '%s'",
			settings->runner_socket);
	else if (status < 0 && config->runners.addresses.len && error_is(&err, ERR_NO_NAMESPACES))
		finding(examination, HEALTH_GAP,
			"none can be made here, but the service leaves that to other machines");
	else if (status < 0)
		finding(examination, HEALTH_BAD, "%s", err.message);
}
