/* The minutes of Actions that each repository has used. */
#include "api/routes.h"
#include "base/clock.h"
#include "runs/access.h"

#define DEFAULT_DAYS 30
#define MAX_DAYS 366

struct usage_totals {
	const struct token *token;
	int64_t first_day, days;
	json_t *repos; /* by name */
};

static json_t *entry_for(struct usage_totals *totals, const char *repo)
{
	json_t *entry = json_object_get(totals->repos, repo), *daily;

	if (entry)
		return entry;
	daily = json_array();
	for (int64_t i = 0; i < totals->days; i++)
		json_array_append_new(daily, json_integer(0));
	entry = json_pack("{s:s, s:i, s:i, s:o}", "repo", repo, "runs", 0, "minutes", 0, "daily",
			  daily);
	json_put(totals->repos, repo, entry);
	return entry;
}

static void add_day(void *context, const struct usage *usage)
{
	struct usage_totals *totals = context;
	struct error ignored;
	json_t *entry;

	if (access_check_repo(totals->token, usage->repo, &ignored) < 0)
		return;
	entry = entry_for(totals, usage->repo);
	json_put_number(entry, "runs", json_number_at(entry, "runs") + usage->runs);
	json_put_number(entry, "minutes", json_number_at(entry, "minutes") + usage->minutes);
	json_array_set_new(json_at(entry, "daily"), (size_t)(usage->day - totals->first_day),
			   json_integer(usage->minutes));
}

int get_usage(struct exchange *exchange, struct error *err)
{
	const struct service *service = exchange->server->service;
	const struct token *token = &exchange->token;
	auto_json json_t *by_name = json_object();
	struct usage_totals totals = { token, .repos = by_name };
	json_t *repos, *entry;
	const char *name;

	if (exchange_number(exchange, "days", MAX_DAYS, &totals.days, err) < 0)
		return -1;
	totals.days = totals.days ? totals.days : DEFAULT_DAYS;
	totals.first_day = now_ms() / DAY - totals.days + 1;
	/* A day at a time, so that the store is never held for long. */
	for (int64_t i = 0; i < totals.days; i++)
		if (run_usage(service->db, access_is_admin(token) ? NULL : token->id,
			      totals.first_day + i, add_day, &totals, err) < 0)
			return -1;
	repos = json_array();
	json_object_foreach(by_name, name, entry)
		json_array_append(repos, entry);
	return reply_json(exchange, 200,
			  json_pack("{s:o, s:I, s:o}", "since",
				    json_from_time(totals.first_day * DAY), "daily_limit",
				    (json_int_t)service->config->policy.limits.daily_minutes,
				    "repos", repos));
}
