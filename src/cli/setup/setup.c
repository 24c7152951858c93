#include "setup/setup.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/printer.h"
#include "doctor/commands.h"
#include "github/installations.h"
#include "github/repo.h"
#include "http/url.h"
#include "job/names.h"
#include "setup/commands.h"
#include "stack/stack.h"

#define LONGEST_NAME 34 /* GitHub's limit */

static void setup_release(struct setup *setup)
{
	char *texts[] = {
		setup->file,       setup->org,        setup->name,     setup->repo,
		setup->public_url, setup->github_url, setup->code,     setup->api_url,
		setup->site,       setup->dir,        setup->key_file, setup->secret_file
	};

	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
	config_release(&setup->config);
	json_decref(setup->app);
}

static int tidy_url(const char *flag, char *url, struct error *err)
{
	if (url && !config_is_url(url))
		return error_set(err, ERR_USAGE,
				 "--%s takes a URL that starts with https://, not '%s'", flag, url);
	while (url && ends_with(url, "/"))
		url[strlen(url) - 1] = '\0';
	return 0;
}

static int read_flags(int argc, char **argv, struct setup *setup, struct error *err)
{
	const struct flag flags[] = {
		{ "org", FLAG_TEXT, &setup->org },
		{ "name", FLAG_TEXT, &setup->name },
		{ "repo", FLAG_TEXT, &setup->repo },
		{ "public-url", FLAG_TEXT, &setup->public_url },
		{ "github-url", FLAG_TEXT, &setup->github_url },
		{ "dispatch", FLAG_SWITCH, &setup->dispatch },
		{ "no-browser", FLAG_SWITCH, &setup->no_browser },
		{ "port", FLAG_NUMBER, &setup->port },
		{ "code", FLAG_TEXT, &setup->code },
		{ "config", FLAG_TEXT, &setup->file },
		{ NULL },
	};

	if (flags_parse(argc, argv, flags, NULL, err) < 0 ||
	    tidy_url("public-url", setup->public_url, err) < 0 ||
	    tidy_url("github-url", setup->github_url, err) < 0)
		return -1;
	if (setup->org && !made_of(setup->org, ALPHANUMERIC "-_"))
		return error_set(err, ERR_USAGE, "'%s' is not an organization's login", setup->org);
	if (setup->repo && !is_repo_name(setup->repo))
		return error_set(err, ERR_USAGE, "'%s' is not OWNER/NAME", setup->repo);
	if (setup->name && strlen(setup->name) > LONGEST_NAME)
		return error_set(err, ERR_USAGE, "--name takes at most %d characters",
				 LONGEST_NAME);
	return 0;
}

/* Chooses the file that `ranproof serve` will find, and loads it if it exists. */
static int read_configuration(struct setup *setup, struct error *err)
{
	auto_free char *own = geteuid() ? config_user_dir("XDG_CONFIG_HOME", ".config") : NULL,
		       *copy = NULL;
	const char *dir;

	if (!setup->file && !(setup->file = config_find_file()))
		setup->file = xasprintf("%s/config.yml", own ? own : "/etc/ranproof");
	if (config_load(access(setup->file, F_OK) == 0 ? setup->file : "/dev/null", &setup->config,
			err) < 0)
		return -1;
	if (setup->config.github.app_id)
		return error_set(
			err, ERR_USAGE,
			"'%s' has the App %s already; check it with `ranproof doctor`, or give --config a file in another folder",
			setup->file, setup->config.github.app_id);
	copy = xstrdup(setup->file);
	dir = dirname(copy);
	if (make_directories(dir, 0755, err) < 0)
		return -1;
	setup->dir = realpath(dir, NULL);
	return setup->dir ? 0 : error_sys(err, "cannot use '%s'", dir);
}

/* GitHub refuses a webhook to these. */
static bool is_local(const char *url)
{
	auto_free char *host = url_host(url);

	return !host || after_prefix(host, "localhost:") || after_prefix(host, "127.") ||
	       after_prefix(host, "[::1]");
}

/* Any host but GitHub's own is an Enterprise Server. */
static char *api_of(const char *site)
{
	auto_free char *base = github_api_base(site);

	return after_prefix(base, "https://api.") || github_is_server(base)
		       ? steal(base)
		       : xasprintf("%s/api/v3", base);
}

static void make_plan(struct setup *setup)
{
	const struct config *config = &setup->config;
	auto_free char *tag = random_hex(3), *base = github_api_base(config->github.api_url);

	setup->api_url =
		setup->github_url ? api_of(setup->github_url) : xstrdup(config->github.api_url);
	setup->site = github_site(setup->github_url ? setup->api_url : base);
	if (!setup->public_url)
		setup->public_url = xstrdup(config->public_url);
	if (!setup->name)
		setup->name = xasprintf("ranproof-%s", tag); /* no two Apps may share one */
	setup->poll = !setup->public_url || is_local(setup->public_url);
	setup->dispatch |= streq(config->actions.mode, "dispatch");
	setup->key_file = xasprintf("%s/app.pem", setup->dir);
	setup->secret_file = config->github.webhook_secret_file
				     ? xstrdup(config->github.webhook_secret_file)
				     : xasprintf("%s/webhook-secret", setup->dir);
}

static int register_app(struct setup *setup, struct error *err)
{
	if (setup->poll)
		puts("With no --public-url for GitHub to reach, the service will poll for pull requests.");
	return setup->code ? setup_redeem(setup, setup->code, err) : setup_in_browser(setup, err);
}

/* Doctor runs a job, so it is given a repository only if there can be no doubt which. */
static void choose_repo(struct setup *setup, const struct list *repos)
{
	auto_repo struct repo repo = { 0 };

	printf("The App is installed on %zu %s.\n\n", repos->len,
	       repos->len == 1 ? "repository" : "repositories");
	repo_restore(NULL, repos->items[0], &repo);
	if (!setup->repo && repos->len == 1 && !setup->dispatch)
		setup->repo = steal(repo.name);
}

static int await_installation(struct setup *setup, struct error *err)
{
	auto_stack struct stack stack = { 0 };
	int64_t deadline = monotonic_ms() + HOUR;

	if (config_load(setup->file, &stack.config, err) < 0 ||
	    github_new(&stack.config, NULL, &stack.service.github, err) < 0)
		return -1;
	stack_be_quiet(&stack);
	puts("Waiting for that. Ctrl-C loses nothing: `ranproof doctor` is all that remains.");
	fflush(stdout);
	for (int failures = 0; monotonic_ms() < deadline; sleep(1)) {
		auto_list struct list repos = { 0 };

		failures = installations_repos(stack.service.github, &repos, err) < 0 ? failures + 1
										      : 0;
		if (failures > 10)
			return -1;
		if (repos.len) {
			choose_repo(setup, &repos);
			return 0;
		}
	}
	return error_set(
		err, ERR_TIMEOUT,
		"the App was not installed within an hour; install it, then run `ranproof doctor`");
}

static int run_doctor(const struct setup *setup, struct error *err)
{
	auto_list struct list argv = { 0 };
	int status;

	list_add(&argv, "doctor");
	list_addf(&argv, "--config=%s", setup->file);
	if (setup->repo)
		list_addf(&argv, "--repo=%s", setup->repo);
	if ((status = doctor_command((int)argv.len, argv.items, err)) < 0)
		return -1;
	printf("\nNext:\n"
	       "  1. In a repository, run `ranproof init`%s, and commit what it writes.\n"
	       "  2. Start the service, or restart its unit: ranproof serve --config %s\n"
	       "  3. Open a pull request.\n",
	       setup->dispatch ? " and `ranproof init --dispatch`" : "", setup->file);
	return status;
}

int setup_command(int argc, char **argv, struct error *err)
{
	auto_with(setup_release) struct setup setup = { 0 };
	auto_free char *install_url = NULL;

	if (read_flags(argc, argv, &setup, err) < 0 || read_configuration(&setup, err) < 0)
		return -1;
	make_plan(&setup);
	if (setup_check_room(&setup, err) < 0 || register_app(&setup, err) < 0)
		return -1;
	install_url = setup_install_url(&setup);
	printf("\nInstall the App on your repositories:\n\n  %s\n\n", install_url);
	if (!setup.configured) {
		printf("Then run: ranproof doctor --config %s\n", setup.file);
		return 1;
	}
	return await_installation(&setup, err) < 0 ? -1 : run_doctor(&setup, err);
}
