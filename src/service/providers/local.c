#include "providers/local.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "github/auth.h"
#include "providers/intake.h"
#include "wire/order.h"

#define FETCH_ALLOWANCE HOUR
#define CANCEL_ALLOWANCE (30 * SECOND)

/* A running job, and the thread that stores its events. */
struct relay {
	struct relay *next;
	struct local *local;
	pthread_t thread;
	int fd;
	struct job job;
	struct buf outgoing;
	size_t sent;
	atomic_bool cancelled;

	/* Guarded by the provider's lock. */
	int64_t deadline;
	bool finished;
	struct error fault; /* why the events stopped early */
};

struct local {
	struct provider provider;
	const struct provider_host *host;
	struct fleet *fleet;
	int64_t jobs_each; /* that a runner adds to the capacity */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct relay *relays;
	bool draining;
};

static int copy_events(struct relay *relay, struct intake *intake, struct error *err)
{
	char chunk[65536];

	while (!intake->result.ended) {
		ssize_t got = read(relay->fd, chunk, sizeof(chunk));

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return error_set(
				err, ERR_RUNNER_LOST,
				"the sandbox went away before the job ended, so its outcome is unknown; run it again if that is safe");
		if (intake_add(intake, chunk, (size_t)got, err) < 0)
			return -1;
		if (!intake->result.ended && intake_store(intake, err) < 0)
			return -1;
	}
	return 0;
}

static void mark_finished(struct relay *relay, const struct error *fault)
{
	LOCK(&relay->local->lock);

	relay->finished = true;
	pthread_cond_broadcast(&relay->local->changed);
	if (!relay->fault.code[0])
		relay->fault = *fault;
}

static void *run_relay(void *context)
{
	struct relay *relay = context;
	const struct provider_host *host = relay->local->host;
	auto_intake struct intake intake = { 0 };
	struct error fault = { 0 }, ignored;

	intake_init(&intake, host, &relay->job, 0);
	intake.cancelled = &relay->cancelled;
	/* A runner that stops reading early has usually sent its reason. */
	write_all(relay->fd, relay->outgoing.data + relay->sent, relay->outgoing.len - relay->sent,
		  &ignored);
	buf_wipe(&relay->outgoing);
	copy_events(relay, &intake, &fault);
	intake_store_ending(&intake, &fault);
	/* No worker will close it if another replica took us for dead, and ended the run. */
	if (!intake.result.ended)
		shutdown(relay->fd, SHUT_RDWR);
	mark_finished(relay, &fault);
	host->wake(host->context, relay->job.id);
	return NULL;
}

static void relay_release(struct relay **relay)
{
	if (!*relay)
		return;
	close_fd(&(*relay)->fd);
	job_release(&(*relay)->job);
	buf_wipe(&(*relay)->outgoing);
	free_pointer(relay);
}

/*
 * A personal token cannot be narrowed, so the runner gets none for a public repository, unless it
 * is on an Enterprise Server, which may want one for every fetch.
 */
static bool needs_token(const struct repo *repo)
{
	return repo->is_private || github_is_server(repo->github->api_url);
}

int local_name_repo(const struct repo *repo, struct order *order, struct error *err)
{
	order->repo_id = xstrdup(number_text(repo->id).text);
	order->repo_url = xstrdup(repo->clone_url);
	return needs_token(repo) ? auth_token(repo, ACCESS_READ_CODE, &order->repo_token, err) : 0;
}

static int write_order(const struct local *local, const struct attempt *attempt, struct buf *out,
		       struct error *err)
{
	auto_order struct order order = { xstrdup(local->provider.name) };

	if (attempt->workspace) {
		order.workspace = xstrdup(attempt->workspace);
		order.max_bytes = attempt->job->max_tree_bytes;
	} else if (attempt->repo && local_name_repo(attempt->repo, &order, err) < 0) {
		return -1;
	}
	order_encode(&order, out);
	buf_add(out, attempt->job_text->data, attempt->job_text->len);
	return 0;
}

static int launch(struct local *local, struct relay **relay, struct error *err)
{
	LOCK(&local->lock);
	struct buf *outgoing = &(*relay)->outgoing;
	ssize_t sent =
		send((*relay)->fd, outgoing->data, outgoing->len, MSG_DONTWAIT | MSG_NOSIGNAL);

	/* Most jobs fit in the socket, and are under way while the thread is still being made. */
	(*relay)->sent = sent > 0 ? (size_t)sent : 0;
	if ((errno = pthread_create(&(*relay)->thread, NULL, run_relay, *relay)) != 0)
		return error_sys(err, "cannot start a thread");
	(*relay)->next = local->relays;
	local->relays = steal(*relay);
	return 0;
}

/* Returns the connection. Nothing has been sent on one that fails, so another can be tried. */
static int find_runner(struct local *local, struct attempt *attempt, struct error *err)
{
	const char *runner = attempt->runner;
	int fd = attempt->workspace ? fleet_connect(local->fleet, runner, err)
				    : fleet_connect_any(local->fleet, &runner, err);

	if (!runner)
		return fd;
	local->provider.capacity = local->jobs_each * fleet_strength(local->fleet);
	/* To wait for one machine would hold a slot that the others could use. */
	if (fd < 0 && attempt->workspace)
		return error_set(err, err->code, "the workspace cannot be reached: %s",
				 err->message);
	if (fd >= 0) {
		json_put_text(attempt->state, LOCAL_RUNNER, runner);
		log_info("run placed", "run", attempt->job->id, "runner", runner);
	}
	return fd;
}

static int start(struct local *local, struct attempt *attempt, struct error *err)
{
	auto_with(relay_release) struct relay *relay = xcalloc(1, sizeof(*relay));

	attempt->wait_ms = attempt->job->timeout_ms + FETCH_ALLOWANCE;
	*relay = (struct relay){ .local = local,
				 .fd = -1,
				 .deadline = monotonic_ms() + attempt->wait_ms };
	if (job_decode(attempt->job_text, &relay->job, err) < 0 ||
	    write_order(local, attempt, &relay->outgoing, err) < 0)
		return -1;
	if ((relay->fd = find_runner(local, attempt, err)) < 0)
		return -1;
	attempt->begun = attempt->running = true;
	if (attempt->save(attempt, err) < 0) {
		attempt->begun = attempt->running = false;
		return -1;
	}
	return launch(local, &relay, err);
}

/* The caller holds the lock. */
static void hang_up(struct relay *relay, const char *code, const char *message)
{
	if (!relay->finished)
		error_fill(&relay->fault, code, 0, "%s", message);
	shutdown(relay->fd, SHUT_RDWR);
}

/* Returns the run's relay if it has finished, and is now the caller's to join. */
static struct relay *check_on(struct local *local, struct attempt *attempt)
{
	LOCK(&local->lock);
	struct relay **link = &local->relays, *relay;
	int64_t now = monotonic_ms();

	while (*link && !streq((*link)->job.id, attempt->job->id))
		link = &(*link)->next;
	if (!(relay = *link)) {
		(void)attempt_end(
			attempt, ENDING_LOST, "service_restarted",
			"the service stopped while the job ran, so its outcome is unknown; run it again if that is safe");
		return NULL;
	}
	if (relay->finished) {
		*link = relay->next;
		pthread_cond_broadcast(&local->changed);
		return relay;
	}
	if (attempt->cancelled && !relay->cancelled) {
		relay->cancelled = true;
		relay->deadline = now + CANCEL_ALLOWANCE;
		shutdown(relay->fd, SHUT_WR);
	}
	if (now >= relay->deadline)
		hang_up(relay, "runner_lost", "the runner stopped answering; see its log");
	attempt->wait_ms = now < relay->deadline ? relay->deadline - now : SECOND;
	return NULL;
}

static bool is_draining(struct local *local)
{
	LOCK(&local->lock);

	return local->draining;
}

static int local_advance(struct provider *self, struct attempt *attempt, struct error *err)
{
	struct local *local = (struct local *)self;
	auto_with(relay_release) struct relay *relay = NULL;

	if (!attempt->begun) {
		attempt->wait_ms = MINUTE;
		return is_draining(local) ? 0 : start(local, attempt, err);
	}
	if (!(relay = check_on(local, attempt)))
		return 0;
	pthread_join(relay->thread, NULL);
	return attempt_end(attempt, relay->cancelled ? ENDING_CANCELLED : ENDING_LOST,
			   relay->fault.code, "%s", relay->fault.message);
}

static bool any_unfinished(const struct local *local)
{
	for (const struct relay *relay = local->relays; relay; relay = relay->next)
		if (!relay->finished)
			return true;
	return false;
}

static void local_drain(struct provider *self, int64_t deadline)
{
	struct local *local = (struct local *)self;
	LOCK(&local->lock);

	local->draining = true;
	while (local->relays && monotonic_ms() < deadline)
		wait_until(&local->changed, &local->lock, deadline);
	for (struct relay *relay = local->relays; relay; relay = relay->next)
		hang_up(relay, "service_stopped",
			"the service was stopped while the job ran; run it again if that is safe");
	while (any_unfinished(local))
		pthread_cond_wait(&local->changed, &local->lock);
	/* A moment more, for the workers to store those results. */
	deadline = monotonic_ms() + 2 * SECOND;
	while (local->relays && monotonic_ms() < deadline)
		wait_until(&local->changed, &local->lock, deadline);
}

static void local_destroy(struct provider *self)
{
	struct local *local = (struct local *)self;

	while (local->relays) {
		auto_with(relay_release) struct relay *relay = local->relays;

		local->relays = relay->next;
		shutdown(relay->fd, SHUT_RDWR);
		pthread_join(relay->thread, NULL);
	}
	free(local);
}

struct provider *local_provider_new(const char *name, struct fleet *fleet,
				    const struct config *config, const struct provider_host *host)
{
	struct local *local = xcalloc(1, sizeof(*local));

	local->provider = (struct provider){
		.name = name,
		.live_output = true,
		.starts_locally = !fleet_is_remote(fleet),
		.has_previews = streq(name, "namespace") || streq(name, "docker"),
		.has_workspaces = true,
		.tool_cache = config->sandbox.tool_cache != NULL,
		.capacity = config->policy.limits.local_jobs * fleet_strength(fleet),
		.advance = local_advance,
		.drain = local_drain,
		.destroy = local_destroy,
	};
	local->host = host;
	local->fleet = fleet;
	local->jobs_each = config->policy.limits.local_jobs;
	pthread_mutex_init(&local->lock, NULL);
	pthread_cond_init(&local->changed, NULL);
	return &local->provider;
}
