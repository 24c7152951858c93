#include "preview/dialer.h"

#include "base/io.h"
#include "providers/local.h"

static int load_unfinished_run(const struct service *service, const char *id, struct run *run,
			       struct error *err)
{
	int found = run_load(service->db, id, run, err);

	if (found == 0 || (found > 0 && run_is_done(run)))
		return error_set(err, ERR_PREVIEW_EXPIRED,
				 "this preview has ended; run its task again for a new link");
	return found < 0 ? -1 : 0;
}

int dialer_connect(struct dialer *dialer, const char *id, struct error *err)
{
	auto_close int control = port_cache_connect(&dialer->port_cache, id), connection = -1;
	struct fleet *fleet = dialer->service->fleet;
	auto_run struct run run = { 0 };
	auto_free char *runner = NULL;

	if (control >= 0)
		return port_receive_server(control, err);
	if (load_unfinished_run(dialer->service, id, &run, err) < 0)
		return -1;
	if (!run.begun)
		return port_receive_server(-1, err);
	if ((runner = local_runner_name(run.provider_state)))
		return fleet_connect_port(fleet, runner, id, err);
	if ((connection = fleet_connect(fleet, NULL, err)) < 0)
		return -1;
	control = port_cache_fetch(&dialer->port_cache, connection, id);
	return port_receive_server(control, err);
}

void dialer_release(struct dialer *dialer)
{
	port_cache_release(&dialer->port_cache);
}
