/* GET /metrics: the service's figures, the server's and the process's. */
#include "runs/metrics.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "api/routes.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/units.h"

/* clang-format off */
static const struct metric
	requests = { "ranproof_http_requests_total", "counter", "Requests that have been answered.", { "method", "route", "code" } },
	delays = { "ranproof_http_request_duration_seconds", "histogram", "From a request's head to its reply's, unless it asked to wait.", { "method", "route" } },
	open_requests = { "ranproof_http_requests_open", "gauge", "Requests under way, streams included." },
	build = { "ranproof_build_info", "gauge", "Always 1.", { "version" } },
	started = { "process_start_time_seconds", "gauge", "When the service started, in Unix time." },
	cpu = { "process_cpu_seconds_total", "counter", "Processor time, user and system." },
	virtual_size = { "process_virtual_memory_bytes", "gauge", "Address space in use." },
	resident_size = { "process_resident_memory_bytes", "gauge", "Resident memory." },
	open_fds = { "process_open_fds", "gauge", "Open descriptors." },
	max_fds = { "process_max_fds", "gauge", "The limit on those." };
/* clang-format on */

/* The labels come from the table of routes, so that a client cannot make new series. */
void count_reply(const struct exchange *exchange)
{
	struct meter *meter = exchange->server->service->meter;
	const char *method = exchange->route ? exchange->route->method : "none",
		   *route = exchange->route ? exchange->route->path : "none";
	struct quantity code = number_text(exchange->status);

	meter_add(meter, &requests, LABELS(method, route, code.text), 1);
	if (!exchange_argument(exchange, "wait"))
		meter_observe(meter, &delays, LABELS(method, route),
			      (double)(monotonic_ms() - exchange->arrived) / SECOND);
}

static void sample_memory(struct meter *now)
{
	auto_buf struct buf pages = { 0 };
	double page = (double)sysconf(_SC_PAGESIZE);
	struct error ignored;
	char *rest;

	if (read_file("/proc/self/statm", &pages, 256, &ignored) < 0)
		return;
	meter_add(now, &virtual_size, LABELS(NULL), strtod(buf_text(&pages), &rest) * page);
	meter_add(now, &resident_size, LABELS(NULL), strtod(rest, NULL) * page);
}

static void sample_descriptors(struct meter *now)
{
	struct rlimit limit;
	glob_t open;

	/* One of them is the descriptor through which they were listed. */
	if (glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &open) == 0)
		meter_add(now, &open_fds, LABELS(NULL), (double)open.gl_pathc - 1);
	globfree(&open);
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		meter_add(now, &max_fds, LABELS(NULL), (double)limit.rlim_cur);
}

static void sample_process(const struct server *server, struct meter *now)
{
	meter_add(now, &open_requests, LABELS(NULL), server->exchanges);
	meter_add(now, &build, LABELS(RANPROOF_VERSION), 1);
	meter_add(now, &started, LABELS(NULL), (double)server->started_ms / SECOND);
	meter_add(now, &cpu, LABELS(NULL), (double)clock() / CLOCKS_PER_SEC);
	sample_memory(now);
	sample_descriptors(now);
}

int get_metrics(struct exchange *exchange, struct error *err)
{
	auto_with(meter_release) struct meter now = METER_INIT;
	struct service *service = exchange->server->service;
	auto_buf struct buf text = { 0 };

	if (metrics_sample(service, &now, err) < 0)
		return -1;
	sample_process(exchange->server, &now);
	meter_write(service->meter, &text);
	meter_write(&now, &text);
	return reply_text(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", text.data,
			  text.len);
}
