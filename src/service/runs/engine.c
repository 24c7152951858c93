#include "runs/engine.h"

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

static void wake_waiters(struct engine *engine, bool stopped)
{
	LOCK(&engine->lock);

	engine->endings++;
	engine->stopped |= stopped;
	pthread_cond_broadcast(&engine->ended);
}

/* Waits for the count of endings to pass *seen, and updates that. False if it is time to stop. */
static bool await_ending(struct engine *engine, uint64_t *seen, int64_t deadline)
{
	LOCK(&engine->lock);

	if (engine->endings == *seen && !engine->stopped)
		wait_until(&engine->ended, &engine->lock, deadline);
	*seen = engine->endings;
	return !engine->stopped && monotonic_ms() < deadline;
}

int engine_await(struct engine *engine, const char *id, int64_t deadline, struct run *run,
		 struct error *err)
{
	uint64_t seen = UINT64_MAX;
	bool patient;
	int found;

	do {
		patient = await_ending(engine, &seen, deadline);
		run_release(run);
		found = run_load(engine->db, id, run, err);
	} while (found > 0 && patient && !run_is_done(run));
	if (found == 0)
		return error_set(err, ERR_NOT_FOUND, "there is no run '%.64s'", id);
	return found < 0 ? -1 : 0;
}

static void hear(void *context, enum news news, const char *subject)
{
	struct engine *engine = context;
	bool done = news != NEWS_CHANGE;

	if (news == NEWS_WORK || news == NEWS_ANY)
		pool_kick(engine->pool);
	if (news == NEWS_WORK)
		return;
	if (done)
		wake_waiters(engine, false);
	if (engine->observer)
		engine->observer(engine->observer_context, news == NEWS_ANY ? NULL : subject, done);
}

void engine_announce(struct engine *engine, const char *id, bool done)
{
	enum news news = done ? NEWS_ENDING : NEWS_CHANGE;

	if (engine->replica)
		replica_tell(engine->replica, news, id);
	else
		hear(engine, news, id);
}

int engine_add_work(struct engine *engine, const char *kind, const char *subject, const char *repo,
		    const char *payload, int64_t wait_ms, struct error *err)
{
	auto_free char *account = repo_account(repo ? repo : "");

	if (work_add(engine->db, kind, subject, account, payload, now_ms() + wait_ms, err) < 0)
		return -1;
	if (wait_ms <= POOL_LONGEST_REST)
		pool_kick_all(engine->pool);
	return 0;
}

int engine_add_repo_work(struct engine *engine, const char *kind, const struct list *repos,
			 struct error *err)
{
	for (size_t i = 0; i < repos->len; i++) {
		auto_repo struct repo repo = { 0 };

		repo_restore(NULL, repos->items[i], &repo);
		if (engine_add_work(engine, kind, number_text(repo.id).text, repo.name,
				    repos->items[i], 0, err) < 0)
			return -1;
	}
	return 0;
}

int engine_wake(struct engine *engine, const char *subject, struct error *err)
{
	if (work_wake(engine->db, subject, err) < 0)
		return -1;
	pool_kick_all(engine->pool);
	return 0;
}

static int store_events(void *context, const char *id, const struct buf *events, int64_t last,
			struct error *err)
{
	struct engine *engine = context;

	if (events_append(engine->db, id, events, last, err) < 0)
		return -1;
	engine_announce(engine, id, false);
	return 0;
}

static void store_observation(void *engine, const char *id, size_t step,
			      const struct observation *observation)
{
	observation_store(((struct engine *)engine)->db, id, step, observation);
}

static void wake_run(void *engine, const char *id)
{
	pool_wake(((struct engine *)engine)->pool, id);
}

/* If `fault` is an outage of a shared store, pauses and returns true, unless it is time to stop. */
static bool sit_out(const struct engine *engine, const struct error *fault)
{
	int64_t deadline = engine->stop_deadline;

	if (!engine->replica || !error_is(fault, ERR_STORE_FAILED) ||
	    (deadline && monotonic_ms() >= deadline))
		return false;
	poll(NULL, 0, OUTAGE_PAUSE);
	return true;
}

/* The job goes on meanwhile, until its output has filled the socket. */
static int store_events_patiently(void *context, const char *id, const struct buf *events,
				  int64_t last, struct error *err)
{
	struct engine *engine = context;
	int status = store_events(engine, id, events, last, err);

	while (status < 0 && sit_out(engine, err)) {
		int stored = events_are_stored(engine->db, id, events, last, err);

		if (stored > 0)
			engine_announce(engine, id, false);
		status = stored ? MIN(stored, 0) : store_events(engine, id, events, last, err);
	}
	return status;
}

static void announce(void *engine, const char *id)
{
	engine_announce(engine, id, false);
}

static int expire(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct engine *engine = context;
	int64_t retention = engine->config->policy.limits.retention;
	int more = store_expire(engine->db, now_ms(), retention, err);

	(void)work;
	*wait_ms = more ? 10 : MIN(MAX(retention, SECOND), HOUR);
	return more < 0 ? -1 : 0;
}

/* Even with actions.live off, since runners may have called before it was turned off. */
static void add_actions(struct engine *engine)
{
	engine->actions = actions_new(engine->config, &engine->host, engine->github, engine->db);
	*append(engine->providers, engine->provider_count) = &engine->actions->provider;
	pool_handle(engine->pool, WARM_RUNNER_WORK, warm_runner_poll, engine->actions);
}

static struct provider *add_local(struct engine *engine, const char *name)
{
	struct provider *provider =
		local_provider_new(name, engine->fleet, engine->config, &engine->patient_host);

	*append(engine->providers, engine->provider_count) = provider;
	return provider;
}

static void add_runner_providers(struct engine *engine)
{
	add_local(engine, "namespace");
	add_local(engine, "wasm");
	pair_names(&engine->config->sandbox.plugins, &engine->plugins);
	for (size_t i = 0; i < engine->plugins.len; i++)
		add_local(engine, engine->plugins.items[i])->tool_cache = false;
}

struct engine *engine_new(const struct config *config, struct db *db, struct github *github,
			  struct fleet *fleet)
{
	struct engine *engine = xcalloc(1, sizeof(*engine));

	*engine = (struct engine){
.config = config,
.db = db,
.github = github,
.host = {
.context = engine,
.store_events = store_events,
.store_observation = store_observation,
.wake = wake_run,
.announce = announce,
.note_minutes = metrics_note_minutes,
},
.patient_host = {
.context = engine,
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
		engine->replica = replica_new(db, config->database_url, hear, engine);
	if (db_node(db) && github)
		quota_share(&github->quota, &rate_store, db);
	engine->pool = pool_new(db, engine->replica);
	pthread_mutex_init(&engine->lock, NULL);
	pthread_cond_init(&engine->ended, NULL);
	engine->fleet = fleet;
	if (github)
		add_actions(engine);
	if (fleet)
		add_runner_providers(engine);
	if (config->e2b.api_key_file)
		*append(engine->providers, engine->provider_count) =
			e2b_provider_new(config, fleet, &engine->host);
	metrics_init(engine);
	pool_handle(engine->pool, RUN_WORK, advance_run, engine);
	pool_handle(engine->pool, CALLBACK_WORK, callback_send, engine);
	pool_handle(engine->pool, WORKSPACE_WORK, workspace_tend, engine);
	pool_handle(engine->pool, EXPIRY_WORK, expire, engine);
	return engine;
}

int engine_start(struct engine *engine, struct error *err)
{
	if (engine_add_work(engine, EXPIRY_WORK, "store", NULL, NULL, 0, err) < 0 ||
	    work_recover(engine->db, err) < 0 ||
	    (engine->replica && replica_start(engine->replica, err) < 0))
		return -1;
	return pool_start(engine->pool, engine->config->workers, err);
}

int engine_provider(const struct engine *engine, const char *name, struct provider **provider,
		    struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for (size_t i = 0; i < engine->provider_count; i++) {
		*provider = engine->providers[i];
		if (streq((*provider)->name, name))
			return 0;
		list_add(&known, (*provider)->name);
	}
	*provider = NULL;
	hint = spelling_hint(name, &known);
	return error_set(err, ERR_UNKNOWN_PROVIDER, "there is no provider '%.64s' here; %s", name,
			 hint);
}

int engine_check_runner_shared(const struct engine *engine, const char *what, struct error *err)
{
	int64_t replicas;

	if (!engine->replica || engine->config->sandbox.runner_socket ||
	    fleet_is_remote(engine->fleet))
		return 0;
	if (nodes_count(engine->db, &replicas, err) < 0)
		return -1;
	if (replicas > 1)
		return error_set(
			err, ERR_NOT_CONFIGURED,
			"%s need runners that all replicas share, and each has its own; see docs/guides/replicas.md",
			what);
	return 0;
}

int engine_cancel(struct engine *engine, const char *id, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	int marked;

	if (transaction_begin(&transaction, engine->db, DURABLE, err) < 0 ||
	    (marked = run_mark_cancelled(engine->db, id, err)) < 0 ||
	    (marked && engine_wake(engine, id, err) < 0))
		return -1;
	return transaction_commit(&transaction, err);
}

static void stop_working(struct engine *engine)
{
	pool_stop(engine->pool);
	if (engine->replica)
		replica_stop(engine->replica);
}

void engine_stop(struct engine *engine, int64_t deadline)
{
	engine->stop_deadline = MAX(deadline, 1);
	if (engine->replica)
		replica_drain(engine->replica);
	for (size_t i = 0; i < engine->provider_count; i++)
		if (engine->providers[i]->drain)
			engine->providers[i]->drain(engine->providers[i], deadline);
	wake_waiters(engine, true);
	http_abort_all();
	stop_working(engine);
}

void engine_free(struct engine *engine)
{
	if (!engine)
		return;
	stop_working(engine);
	for (size_t i = 0; i < engine->provider_count; i++)
		engine->providers[i]->destroy(engine->providers[i]);
	free(engine->providers);
	list_release(&engine->plugins);
	buf_wipe(&engine->callback_key);
	preview_links_release(&engine->preview_links);
	meter_release(&engine->meter);
	pool_free(engine->pool);
	replica_free(engine->replica);
	free(engine);
}
