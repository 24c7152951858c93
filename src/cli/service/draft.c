#include "cli/service/draft.h"

#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"

#define MAX_FILE ((size_t)64 << 20) /* lock files are large */

bool draft_has(const struct draft *draft, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", draft->dir, name);
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

char *draft_read(const struct draft *draft, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", draft->dir, name);
	auto_buf struct buf text = { 0 };
	struct error ignored;

	if (!draft_has(draft, name) || read_file(path, &text, MAX_FILE, &ignored) < 0)
		return xstrdup("");
	return xstrdup(buf_text(&text));
}

bool draft_finds(const struct draft *draft, const char *name, const char *pattern)
{
	auto_free char *text = draft_read(draft, name);
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) != 0)
		abort();
	found = regexec(&compiled, text, 0, NULL, 0) == 0;
	regfree(&compiled);
	return found;
}

void draft_begin(struct draft *draft, const char *kind, const char *inputs)
{
	list_add(&draft->kinds, kind);
	list_split(&draft->inputs, inputs, " ");
}

bool draft_pin(struct draft *draft, const char *tool, const char *name, int numbers)
{
	auto_free char *text = draft_read(draft, name);
	const char *version = text + (text[0] == 'v');
	size_t len = strspn(version, DIGITS);

	if (!len)
		return false;
	while (--numbers && version[len] == '.' && strspn(version + len + 1, DIGITS))
		len += 1 + strspn(version + len + 1, DIGITS);
	list_addf(&draft->project.tools, "%s=%.*s", tool, (int)len, version);
	return true;
}

struct task *draft_task(struct draft *draft, const char *name, const char *needs,
			const char *format, ...)
{
	struct project *project = &draft->project;
	const char *kind = draft->kinds.items[draft->kinds.len - 1];
	char *own = project_task(project, name) ? xasprintf("%s:%s", name, kind) : xstrdup(name);
	struct task *task = append(project->tasks, project->task_count);
	struct buf run = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&run, format, args);
	va_end(args);
	*task = (struct task){ .name = own, .run = buf_steal(&run) };
	if (needs)
		list_add(&task->needs, needs);
	list_add(&project->pull_request, own);
	return task;
}

/* Nothing here needs an escape: all is our own text, but for versions, which are checked. */
static void print_list(struct buf *yaml, const char *key, const struct list *list)
{
	for (size_t i = 0; i < list->len; i++) {
		const char *item = list->items[i];

		buf_printf(yaml, i ? ", " : "%s: [", key);
		buf_printf(yaml, made_of(item, ALPHANUMERIC "-_./") ? "%s" : "\"%s\"", item);
	}
	buf_puts(yaml, list->len ? "]\n" : "");
}

static void print_pairs(struct buf *yaml, const char *key, const struct list *pairs)
{
	for (size_t i = 0; i < pairs->len; i++) {
		const char *pair = pairs->items[i];
		int name = (int)strcspn(pair, "=");

		buf_printf(yaml, i ? ", " : "%s: {", key);
		buf_printf(yaml, "%.*s: \"%s\"", name, pair, pair + name + 1);
	}
	buf_puts(yaml, pairs->len ? "}\n" : "");
}

static void print_run(struct buf *yaml, const char *run)
{
	auto_list struct list lines = { 0 };

	if (made_of(run, ALPHANUMERIC " -_./=")) {
		buf_printf(yaml, "    run: %s\n", run);
		return;
	}
	buf_puts(yaml, "    run: |\n");
	list_split(&lines, run, "\n");
	for (size_t i = 0; i < lines.len; i++)
		buf_printf(yaml, "      %s\n", lines.items[i]);
}

static void print_task(struct buf *yaml, const struct task *task)
{
	buf_printf(yaml, "  %s:\n", task->name);
	print_run(yaml, task->run);
	print_list(yaml, "    needs", &task->needs);
	print_pairs(yaml, "    env", &task->env);
	print_list(yaml, "    report", &task->reports);
}

static void print_install(struct buf *yaml, const struct draft *draft)
{
	auto_free char *run = list_join(&draft->install, "\n");

	buf_puts(yaml, "  " INSTALL_TASK ":\n");
	print_run(yaml, run);
	buf_puts(
		yaml,
		"    # Any public host. To narrow it, copy a run's contacted_hosts.\n"
		"    allow_hosts: [\"*\"]\n"
		"    # What it reads. It need not run again for a fix that changes none of these.\n");
	print_list(yaml, "    paths", &draft->inputs);
}

void draft_print(const struct draft *draft, struct buf *yaml)
{
	const struct project *project = &draft->project;

	buf_puts(yaml,
		 "# Tasks for ranproof. Each runs in a sandbox, with no network unless it has "
		 "allow_hosts.\n");
	print_pairs(yaml, "tools", &project->tools);
	buf_puts(yaml, "tasks:\n");
	if (draft->install.len)
		print_install(yaml, draft);
	for (size_t i = 0; i < project->task_count; i++)
		print_task(yaml, &project->tasks[i]);
	print_list(yaml, "pull_request", &project->pull_request);
}

void draft_release(struct draft *draft)
{
	list_release(&draft->kinds);
	list_release(&draft->install);
	list_release(&draft->inputs);
	project_release(&draft->project);
}
