#include "cli/tasks.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/terminal.h"
#include "cli/command.h"
#include "cli/printer.h"
#include "config/config.h"
#include "config/repository.h"
#include "job/view.h"

static void print_tasks(const struct project *project)
{
	size_t width = 0;

	for (size_t i = 0; i < project->task_count; i++)
		width = MAX(width, strlen(project->tasks[i].name));
	for (size_t i = 0; i < project->task_count; i++) {
		const char *run = project->tasks[i].run;
		size_t line = strcspn(run, "\n");
		auto_buf struct buf plain = { 0 };

		terminal_strip(&plain, run, line);
		printf("%-*s  %s%s\n", (int)width, project->tasks[i].name, buf_text(&plain),
		       run[line] && run[line + 1] ? " ..." : "");
	}
}

int tasks_command(int argc, char **argv, struct error *err)
{
	auto_free char *dir = NULL;
	bool json = false;
	const struct flag flags[] = { { "dir", FLAG_TEXT, &dir },
				      { "json", FLAG_SWITCH, &json },
				      { NULL } };
	auto_config struct config config = { 0 };
	auto_project struct project project = { 0 };
	auto_json json_t *view = NULL;

	if (flags_parse(argc, argv, flags, NULL, err) < 0 || config_load(NULL, &config, err) < 0 ||
	    project_load(dir ? dir : ".", config.policy.limits.yaml_size, &project, err) < 0)
		return -1;
	if (json)
		print_json(view = view_project(&project));
	else if (project.task_count)
		print_tasks(&project);
	else
		print_note("'%s' has no tasks; `ranproof init` writes some", dir ? dir : ".");
	return 0;
}
