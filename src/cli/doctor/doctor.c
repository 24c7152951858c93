#include "doctor/doctor.h"

#include <stdio.h>

#include "base/io.h"
#include "base/terminal.h"
#include "base/units.h"
#include "cli/printer.h"
#include "doctor/commands.h"
#include "job/names.h"
#include "providers/fleet.h"
#include "store/nodes.h"

void finding(struct examination *examination, enum health health, const char *format, ...)
{
	static const char *const words[] = { "ok  ", "gap ", "FAIL" };
	static const enum style colours[] = { STYLE_GREEN, STYLE_YELLOW, STYLE_RED };
	auto_buf struct buf plain = { 0 };
	va_list args;

	va_start(args, format);
	terminal_vprintf(&plain, format, args);
	va_end(args);
	printf("  %s%s%s  %s\n", style(stdout, colours[health]), words[health],
	       style(stdout, STYLE_PLAIN), buf_text(&plain));
	fflush(stdout);
	examination->problems += health == HEALTH_BAD;
}

/* It does not migrate, as older replicas may be serving. */
static void examine_database(struct examination *examination, const char *url)
{
	struct db *db = NULL;
	struct error err;
	int64_t safe, replicas;

	printf("\nPostgreSQL\n");
	if (db_connect(url, &db, &err) < 0 || nodes_inspect(db, &safe, &replicas, &err) < 0)
		finding(examination, HEALTH_BAD, "%s; check 'database_url'", err.message);
	else if (!safe)
		finding(examination, HEALTH_BAD,
			"fsync is off, so a power cut could repeat commands; turn it on");
	else
		finding(examination, HEALTH_GOOD, "connected; replicas that are serving: %s",
			number_text(replicas).text);
	db_free(db);
}

static void examine_runner(struct examination *examination, struct fleet *fleet, const char *pair)
{
	auto_free char *name = pair_name(pair);
	struct error err;
	auto_close int fd = fleet_connect(fleet, name, &err);

	if (fd < 0)
		finding(examination, HEALTH_BAD, "%s", err.message);
	else
		finding(examination, HEALTH_GOOD,
			"'%s' proves its name, trusts us, and has its runner listening", name);
}

static void examine_runners(struct examination *examination, const struct runners_config *runners)
{
	struct fleet *fleet = NULL;
	struct error err;

	printf("\nRunners on other machines\n");
	if (fleet_new(NULL, runners, &fleet, &err) < 0)
		finding(examination, HEALTH_BAD, "%s", err.message);
	for (size_t i = 0; fleet && i < runners->addresses.len; i++)
		examine_runner(examination, fleet, runners->addresses.items[i]);
	fleet_free(fleet);
}

int doctor_command(int argc, char **argv, struct error *err)
{
	struct examination examination = { 0 };
	struct invocation *invocation = &examination.invocation;
	const struct flag flags[] = {
		{ "repo", FLAG_TEXT, &invocation->request.repo },
		{ "config", FLAG_TEXT, &invocation->config_file },
		{ NULL },
	};
	auto_config struct config config = { 0 };
	int status = flags_parse(argc, argv, flags, NULL, err);

	if (status == 0 && invocation->request.repo && !is_repo_name(invocation->request.repo))
		status = error_set(err, ERR_USAGE, "'%s' is not OWNER/NAME",
				   invocation->request.repo);
	if (status == 0 && (status = config_load(invocation->config_file, &config, err)) == 0) {
		examine_sandbox(&examination, &config);
		if (config.runners.addresses.len)
			examine_runners(&examination, &config.runners);
		if (config.database_url)
			examine_database(&examination, config.database_url);
		examine_github(&examination);
		status = examination.problems > 0;
		printf(status ? "\nFix what is marked FAIL, and run this again.\n"
			      : "\nAll is well.\n");
	}
	invocation_release(invocation);
	return status;
}
