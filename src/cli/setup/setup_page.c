/*
 * The page that posts the manifest to GitHub, and takes the browser back. Any site can send a
 * browser to a loopback port, so each request must name this host and carry the state token.
 */
#include "setup/setup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <openssl/crypto.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/listen.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/command.h"

#define RETURN_PATH "/created"
#define POLICY "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"

extern const char setup_page_head[];

struct page {
	struct setup *setup;
	const char *origin, *state;
	struct MHD_Connection *redeemer; /* the request that brought the code */
	bool used, finished;
	int status;
	struct error *err;
};

static void add_escaped(struct buf *html, const char *text)
{
	for (; *text; text++)
		if (strchr("&<>\"'", *text))
			buf_printf(html, "&#%d;", *text);
		else
			buf_putc(html, *text);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, unsigned status,
				  const char *body, const char *location)
{
	auto_free char *html = xasprintf("%s%s", setup_page_head, body);
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(html), html, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type", "text/html; charset=utf-8");
	MHD_add_response_header(response, "Content-Security-Policy", POLICY);
	MHD_add_response_header(response, "Referrer-Policy", "strict-origin");
	MHD_add_response_header(response, "Cache-Control", "no-store");
	if (location)
		MHD_add_response_header(response, "Location", location);
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result show_form(const struct page *page, struct MHD_Connection *connection)
{
	const struct setup *setup = page->setup;
	auto_free char *back = xasprintf("%s" RETURN_PATH, page->origin);
	auto_json json_t *manifest = setup_manifest(setup, back);
	auto_free char *text = json_text(manifest);
	auto_buf struct buf html = { 0 };
	const char *name;
	json_t *level;

	buf_puts(
		&html,
		"<p>GitHub will ask you to confirm a private App. Its key stays on the machine that runs ranproof.</p>\n"
		"<table><tr><th>Repository permission<th>Access\n");
	json_object_foreach(json_at(manifest, "default_permissions"), name, level)
		buf_printf(&html, "<tr><td>%s<td>%s\n", name, json_string_value(level));
	buf_puts(&html, "</table>\n");
	if (!setup->dispatch)
		buf_puts(
			&html,
			"<p>A key that can write workflows can reach a repository's secrets. For an App that only reads code, "
			"start again with <code>--dispatch</code>.</p>\n");
	buf_puts(&html, "<form method=\"post\" action=\"");
	add_escaped(&html, setup->site);
	if (setup->org)
		buf_printf(&html, "/organizations/%s", setup->org);
	buf_printf(
		&html,
		"/settings/apps/new?state=%s\">\n<input type=\"hidden\" name=\"manifest\" value=\"",
		page->state);
	add_escaped(&html, text);
	buf_puts(&html, "\">\n<button autofocus>Continue to GitHub</button>\n</form>\n");
	return send_reply(connection, MHD_HTTP_OK, html.data, NULL);
}

static enum MHD_Result take_code(struct page *page, struct MHD_Connection *connection,
				 const char *code)
{
	auto_free char *next = NULL;

	page->used = true;
	page->redeemer = connection;
	if ((page->status = setup_redeem(page->setup, code, page->err)) < 0)
		return send_reply(
			connection, MHD_HTTP_BAD_GATEWAY,
			"<p>That did not work. The terminal says why, and what to do.</p>", NULL);
	next = setup_install_url(page->setup);
	return send_reply(connection, MHD_HTTP_SEE_OTHER, "<p>The App is registered.</p>", next);
}

static bool is_for_us(const struct page *page, struct MHD_Connection *connection)
{
	const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
		   *state = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "state");

	return streq(host, after_prefix(page->origin, "http://")) && state &&
	       strlen(state) == strlen(page->state) &&
	       CRYPTO_memcmp(state, page->state, strlen(state)) == 0;
}

/* NOLINTBEGIN(readability-non-const-parameter) */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *upload, size_t *upload_len, void **request)
/* NOLINTEND(readability-non-const-parameter) */
{
	const char *code = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "code");
	struct page *page = context;

	(void)version, (void)upload, (void)upload_len;
	*request = page; /* or on_completed() would not be called */
	if (page->used || !streq(method, "GET") || !is_for_us(page, connection))
		return send_reply(connection, MHD_HTTP_FORBIDDEN,
				  "<p>Open the whole address that the terminal shows.</p>", NULL);
	if (streq(path, RETURN_PATH) && code)
		return take_code(page, connection, code);
	return show_form(page, connection);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **request,
			 enum MHD_RequestTerminationCode why)
{
	struct page *page = context;

	(void)request, (void)why;
	page->finished |= connection == page->redeemer;
}

/* Whether it opens or not, the address is on the terminal. */
static void open_browser(const char *url)
{
	bool has_desktop =
		geteuid() != 0 && (environment("DISPLAY") || environment("WAYLAND_DISPLAY"));
	auto_list struct list argv = { 0 };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	if (!environment("BROWSER") && !has_desktop)
		return;
	list_add(&argv, environment("BROWSER") ? environment("BROWSER") : "xdg-open");
	list_add(&argv, url);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	posix_spawnp(&pid, argv.items[0], &actions, NULL, argv.items, environ);
	posix_spawn_file_actions_destroy(&actions);
}

static void announce_page(const struct page *page)
{
	auto_free char *url = xasprintf("%s/?state=%s", page->origin, page->state);
	const char *port = strrchr(page->origin, ':') + 1;

	printf("Open this page to register the App:\n\n  %s\n\n"
	       "If your browser is on another machine, first run this there:\n\n"
	       "  ssh -N -L %s:127.0.0.1:%s THIS-MACHINE\n\n",
	       url, port, port);
	fflush(stdout);
	if (!page->setup->no_browser)
		open_browser(url);
}

int setup_in_browser(struct setup *setup, struct error *err)
{
	auto_free char *address = xasprintf("127.0.0.1:%" PRId64, setup->port), *origin = NULL,
		       *state = random_hex(16);
	struct page page = { setup, .state = state, .err = err };
	int64_t deadline = monotonic_ms() + HOUR;
	struct MHD_Daemon *daemon;
	auto_close int fd = -1;

	if (listen_on(address, &fd, &origin, err) < 0)
		return error_set(err, ERR_USAGE, "cannot listen on %s; choose another --port",
				 address);
	page.origin = origin;
	daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, &page,
				  MHD_OPTION_LISTEN_SOCKET, steal_fd(&fd),
				  MHD_OPTION_NOTIFY_COMPLETED, on_completed, &page, MHD_OPTION_END);
	if (!daemon)
		return error_sys(err, "cannot serve the page");
	announce_page(&page);
	while (!page.finished && monotonic_ms() < deadline)
		MHD_run_wait(daemon, SECOND);
	MHD_stop_daemon(daemon);
	if (!page.used)
		return error_set(err, ERR_TIMEOUT,
				 "no App was registered within an hour; run this again");
	return page.status;
}
