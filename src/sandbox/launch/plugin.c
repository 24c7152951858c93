#include "launch/plugin.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "launch/plugin_monitor.h"
#include "wire/record.h"

bool plugin_exists(const struct list *plugins, const char *name)
{
	auto_list struct list names = { 0 };

	pair_names(plugins, &names);
	return list_has(&names, name);
}

static void command_line(const struct sandbox_options *options, const char *name,
			 const char *const *flags, struct list *argv)
{
	auto_free char *prefix = xasprintf("%s=", name);

	for (size_t i = 0; i < options->plugins.len; i++) {
		const char *word = after_prefix(options->plugins.items[i], prefix);

		if (word)
			list_add(argv, word);
	}
	list_add(argv, "--state-dir");
	list_add(argv, options->state_dir);
	while (*flags)
		list_add(argv, *flags++);
}

static void show_error_line(const char *name, const char *line)
{
	fprintf(stderr, "ranproof: %s: %s\n", name, line);
}

static void log_error_line(const char *name, const char *line)
{
	log_info(line, "provider", name);
}

static _Noreturn void serve_cli(const struct sandbox_options *options, const char *name,
				int connection)
{
	auto_free char *dir = options->dir ? realpath(options->dir, NULL) : NULL;
	struct plugin_call call = { name, .timeout = options->plugin_timeout,
				    .on_error_line = show_error_line };
	struct buf text = { 0 };
	struct error err;

	/* Let go of the CLI's output, so that its reader need not wait for the plug-in to exit. */
	if (dup2(connection, STDIN_FILENO) < 0 || dup2(connection, STDOUT_FILENO) < 0)
		_exit(1);
	closefrom(STDERR_FILENO + 1);
	command_line(options, name, (const char *[]){ dir ? "--dir" : NULL, dir, NULL },
		     &call.argv);
	_exit(record_receive(STDIN_FILENO, &text, JOB_MAX_BYTES, &err) < 0 ||
	      plugin_monitor_run(&call, &text, STDIN_FILENO, &err) < 0);
}

int plugin_start(const struct sandbox_options *options, const char *name, struct sandbox *sandbox,
		 struct error *err)
{
	int connection;

	if (sandbox_fork(sandbox, &connection, err) < 0)
		return -1;
	if (!sandbox->pid)
		serve_cli(options, name, connection);
	return 0;
}

int plugin_serve(const struct sandbox_options *options, const char *name, const char *const *flags,
		 const struct buf *job_text, int connection, struct error *err)
{
	auto_list struct list argv = { 0 };

	command_line(options, name, flags, &argv);
	return plugin_monitor_run(&(struct plugin_call){ .name = name,
							 .argv = argv,
							 .timeout = options->plugin_timeout,
							 .on_error_line = log_error_line },
				  job_text, connection, err);
}
