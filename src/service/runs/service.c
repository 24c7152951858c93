#include "runs/service.h"

#include <poll.h>
#include <sys/param.h>

#include "actions/warm_poll.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"
#include "github/repo.h"
#include "providers/e2b.h"
#include "providers/local.h"
#include "runs/advance.h"
#include "runs/callback.h"
#include "runs/metrics.h"
#include "runs/observations.h"
#include "runs/workspaces.h"
#include "store/events.h"
#include "store/expiry.h"
#include "store/nodes.h"
#include "store/rates.h"

#define EXPIRY_WORK "expiry"
#define OUTAGE_PAUSE 200

static const struct rate_store rate_store = {
	.blocked_until = rate_blocked_until,
	.block = rate_block,
	.nth_write = rate_nth_write,
	.spend = rate_spend,
};

static void wake_waiters(struct service *service, bool stopped)
{
	LOCK(&service->lock);

	service->endings++;
	service->stopped |= stopped;
	pthread_cond_broadcast(&service->ended);
}

/* Waits for the count of endings to pass *seen, and updates that. False if it is time to stop. */
static bool await_ending(struct service *service, uint64_t *seen, int64_t deadline)
{
	LOCK(&service->lock);

	if (service->endings == *seen && !service->stopped)
		wait_until(&service->ended, &service->lock, deadline);
	*seen = service->endings;
	return !service->stopped && monotonic_ms() < deadline;
}

int run_await(struct service *service, const char *id, int64_t deadline, struct run *run,
	      struct error *err)
{
	uint64_t seen = UINT64_MAX;
	bool patient;
	int found;

	do {
		patient = await_ending(service, &seen, deadline);
		run_release(run);
		found = run_load(service->db, id, run, err);
	} while (found > 0 && patient && !run_is_done(run));
	if (found == 0)
		return error_set(err, ERR_NOT_FOUND, "there is no run '%.64s'", id);
	return found < 0 ? -1 : 0;
}

static void hear(void *context, enum news news, const char *subject)
{
	struct service *service = context;
	bool done = news != NEWS_CHANGE;

	if (news == NEWS_WORK || news == NEWS_ANY)
		workers_kick(service->workers);
	if (news == NEWS_WORK)
		return;
	if (done)
		wake_waiters(service, false);
	if (service->observer)
		service->observer(service->observer_context, news == NEWS_ANY ? NULL : subject,
				  done);
}

void service_announce(struct service *service, const char *id, bool done)
{
	enum news news = done ? NEWS_ENDING : NEWS_CHANGE;

	if (service->replica)
		replica_tell(service->replica, news, id);
	else
		hear(service, news, id);
}

int service_add_work(struct service *service, const char *kind, const char *subject,
		     const char *repo, const char *payload, int64_t wait_ms, struct error *err)
{
	auto_free char *account = repo_account(repo ? repo : "");

	if (work_add(service->db, kind, subject, account, payload, now_ms() + wait_ms, err) < 0)
		return -1;
	if (wait_ms <= WORKERS_LONGEST_SLEEP)
		workers_kick_all(service->workers);
	return 0;
}

int service_add_repo_work(struct service *service, const char *kind, const struct list *repos,
			  struct error *err)
{
	for (size_t i = 0; i < repos->len; i++) {
		auto_repo struct repo repo = { 0 };

		repo_restore(NULL, repos->items[i], &repo);
		if (service_add_work(service, kind, number_text(repo.id).text, repo.name,
				     repos->items[i], 0, err) < 0)
			return -1;
	}
	return 0;
}

int service_wake(struct service *service, const char *subject, struct error *err)
{
	if (work_wake(service->db, subject, err) < 0)
		return -1;
	workers_kick_all(service->workers);
	return 0;
}

static int store_events(void *context, const char *id, const struct buf *events, int64_t last,
			struct error *err)
{
	struct service *service = context;

	if (events_append(service->db, id, events, last, err) < 0)
		return -1;
	service_announce(service, id, false);
	return 0;
}

static void store_observation(void *service, const char *id, size_t step,
			      const struct observation *observation)
{
	observation_store(((struct service *)service)->db, id, step, observation);
}

static void wake_run(void *service, const char *id)
{
	workers_wake(((struct service *)service)->workers, id);
}

/* If `fault` is an outage of a shared store, pauses and returns true, unless it is time to stop. */
static bool sit_out(const struct service *service, const struct error *fault)
{
	int64_t deadline = service->stop_deadline;

	if (!service->replica || !error_is(fault, ERR_STORE_FAILED) ||
	    (deadline && monotonic_ms() >= deadline))
		return false;
	poll(NULL, 0, OUTAGE_PAUSE);
	return true;
}

/* The job goes on meanwhile, until its output has filled the socket. */
static int store_events_patiently(void *context, const char *id, const struct buf *events,
				  int64_t last, struct error *err)
{
	struct service *service = context;
	int status = store_events(service, id, events, last, err);

	while (status < 0 && sit_out(service, err)) {
		int stored = events_are_stored(service->db, id, events, last, err);

		if (stored > 0)
			service_announce(service, id, false);
		status = stored ? MIN(stored, 0) : store_events(service, id, events, last, err);
	}
	return status;
}

static void announce(void *service, const char *id)
{
	service_announce(service, id, false);
}

static int expire(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct service *service = context;
	int64_t retention = service->config->policy.limits.retention;
	int more = store_expire(service->db, now_ms(), retention, err);

	(void)work;
	*wait_ms = more ? 10 : MIN(MAX(retention, SECOND), HOUR);
	return more < 0 ? -1 : 0;
}

/* Even with actions.live off, since runners may have called before it was turned off. */
static void add_actions(struct service *service)
{
	service->actions =
		actions_new(service->config, &service->host, service->github, service->db);
	*append(service->providers, service->provider_count) = &service->actions->provider;
	workers_handle(service->workers, WARM_RUNNER_WORK, warm_runner_poll, service->actions);
}

static struct provider *add_local(struct service *service, const char *name)
{
	struct provider *provider =
		local_provider_new(name, service->fleet, service->config, &service->patient_host);

	*append(service->providers, service->provider_count) = provider;
	return provider;
}

static void add_runner_providers(struct service *service)
{
	add_local(service, "namespace");
	add_local(service, "wasm");
	pair_names(&service->config->sandbox.plugins, &service->plugins);
	for (size_t i = 0; i < service->plugins.len; i++)
		add_local(service, service->plugins.items[i])->tool_cache = false;
}

struct service *service_new(const struct config *config, struct db *db, struct github *github,
			    struct fleet *fleet)
{
	struct service *service = xcalloc(1, sizeof(*service));

	*service = (struct service){
.config = config,
.db = db,
.github = github,
.host = {
.context = service,
.store_events = store_events,
.store_observation = store_observation,
.wake = wake_run,
.announce = announce,
.note_minutes = metrics_note_minutes,
},
.patient_host = {
.context = service,
.store_events = store_events_patiently,
.store_observation = store_observation,
.wake = wake_run,
.announce = announce,
.note_minutes = metrics_note_minutes,
},
.patience = 12,
.meter = METER_INIT,
};
	if (db_node(db))
		service->replica = replica_new(db, config->database_url, hear, service);
	if (db_node(db) && github)
		quota_share(&github->quota, &rate_store, db);
	service->workers = workers_new(db, service->replica);
	pthread_mutex_init(&service->lock, NULL);
	pthread_cond_init(&service->ended, NULL);
	service->fleet = fleet;
	if (github)
		add_actions(service);
	if (fleet)
		add_runner_providers(service);
	if (config->e2b.api_key_file)
		*append(service->providers, service->provider_count) =
			e2b_provider_new(config, fleet, &service->host);
	metrics_init(service);
	workers_handle(service->workers, RUN_WORK, advance_run, service);
	workers_handle(service->workers, CALLBACK_WORK, callback_send, service);
	workers_handle(service->workers, WORKSPACE_WORK, workspace_tend, service);
	workers_handle(service->workers, EXPIRY_WORK, expire, service);
	return service;
}

int service_start(struct service *service, struct error *err)
{
	if (service_add_work(service, EXPIRY_WORK, "store", NULL, NULL, 0, err) < 0 ||
	    work_recover(service->db, err) < 0 ||
	    (service->replica && replica_start(service->replica, err) < 0))
		return -1;
	return workers_start(service->workers, service->config->workers, err);
}

int service_provider(const struct service *service, const char *name, struct provider **provider,
		     struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for (size_t i = 0; i < service->provider_count; i++) {
		*provider = service->providers[i];
		if (streq((*provider)->name, name))
			return 0;
		list_add(&known, (*provider)->name);
	}
	*provider = NULL;
	hint = spelling_hint(name, &known);
	return error_set(err, ERR_UNKNOWN_PROVIDER, "there is no provider '%.64s' here; %s", name,
			 hint);
}

int service_check_runner_shared(const struct service *service, const char *what, struct error *err)
{
	int64_t replicas;

	if (!service->replica || service->config->sandbox.runner_socket ||
	    fleet_is_remote(service->fleet))
		return 0;
	if (nodes_count(service->db, &replicas, err) < 0)
		return -1;
	if (replicas > 1)
		return error_set(
			err, ERR_NOT_CONFIGURED,
			"%s need runners that all replicas share, and each has its own; see docs/guides/replicas.md",
			what);
	return 0;
}

int run_cancel(struct service *service, const char *id, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	int marked;

	if (transaction_begin(&transaction, service->db, DURABLE, err) < 0 ||
	    (marked = run_mark_cancelled(service->db, id, err)) < 0 ||
	    (marked && service_wake(service, id, err) < 0))
		return -1;
	return transaction_commit(&transaction, err);
}

static void stop_working(struct service *service)
{
	workers_stop(service->workers);
	if (service->replica)
		replica_stop(service->replica);
}

void service_stop(struct service *service, int64_t deadline)
{
	service->stop_deadline = MAX(deadline, 1);
	if (service->replica)
		replica_drain(service->replica);
	for (size_t i = 0; i < service->provider_count; i++)
		if (service->providers[i]->drain)
			service->providers[i]->drain(service->providers[i], deadline);
	wake_waiters(service, true);
	http_abort_all();
	stop_working(service);
}

void service_free(struct service *service)
{
	if (!service)
		return;
	stop_working(service);
	for (size_t i = 0; i < service->provider_count; i++)
		service->providers[i]->destroy(service->providers[i]);
	free(service->providers);
	list_release(&service->plugins);
	buf_wipe(&service->callback_key);
	preview_urls_release(&service->preview_urls);
	meter_release(&service->meter);
	workers_free(service->workers);
	replica_free(service->replica);
	free(service);
}
