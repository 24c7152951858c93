#include "runs/service.h"

#include "base/units.h"
#include "github/repo.h"
#include "store/nodes.h"

int service_add_work(struct service *service, const char *kind, const char *subject,
		     const char *repo, const char *payload, int64_t wait_ms, struct error *err)
{
	auto_free char *account = repo_account(repo ? repo : "");

	if (work_add(service->db, kind, subject, account, payload, now_ms() + wait_ms, err) < 0)
		return -1;
	if (wait_ms <= WORKERS_LONGEST_SLEEP)
		workers_signal_all(service->workers);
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
	workers_signal_all(service->workers);
	return 0;
}

int service_check_runner_shared(const struct service *service, const char *what, struct error *err)
{
	int64_t replicas;

	if (!db_node(service->db) || service->config->sandbox.runner_socket ||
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
