#include "findings/resolve.h"

#include <ctype.h>
#include <string.h>

#include "base/percent.h"
#include "base/text.h"
#include "base/utf8.h"
#include "wire/job.h"

#define MAX_CANDIDATES 2000 /* files with one ending */
#define MAX_MODULES 100     /* that may hold a Go package */
#define MAX_IMPORT_PATH 300
#define MAX_PLACES 3 /* in a line */
#define MAX_STARTS 8 /* of a path */

/* From the top of the repository, which is "". NULL for elsewhere. `dir` may be NULL. */
static char *join(const struct step_output *step, const char *dir, const char *path)
{
	auto_buf struct buf whole = { 0 }, plain = { 0 };
	auto_list struct list names = { 0 };
	const char *inside;

	if (path[0] != '/' && !(dir && dir[0] == '/'))
		buf_printf(&whole, SANDBOX_WORKSPACE "/%s", step->dir ? step->dir : ".");
	buf_printf(&whole, "/%s/%s", dir && path[0] != '/' ? dir : ".", path);
	list_split(&names, whole.data, "/");
	for (size_t i = 0; i < names.len; i++) {
		const char *name = names.items[i];
		const char *parent =
			streq(name, "..") ? memrchr(buf_text(&plain), '/', plain.len) : NULL;

		if (parent)
			buf_resize(&plain, (size_t)(parent - plain.data));
		else if (!streq(name, ".") && !streq(name, ".."))
			buf_printf(&plain, "/%s", name);
	}
	inside = path_within(buf_text(&plain), SANDBOX_WORKSPACE);
	return inside ? xstrdup(inside + (*inside == '/')) : NULL;
}

static char *existing(const struct step_output *step, const char *dir, const char *path)
{
	auto_free char *joined = join(step, dir, path);

	return joined && file_list_has(step->files, joined) ? steal(joined) : NULL;
}

static bool is_under(const char *path, const char *dir)
{
	return dir && (!*dir || path_within(path, dir));
}

/* How many files end with `suffix`, of those in the task's directory if `near`; and one of them. */
static size_t count_ending(const struct step_output *step, const char *suffix, bool near,
			   const char **found)
{
	auto_free char *dir = near ? join(step, NULL, ".") : xstrdup("");
	const struct listed_file *files;
	size_t count = file_list_ending(step->files, suffix, &files), fitting = 0;

	if (count > MAX_CANDIDATES)
		return count;
	for (size_t i = 0; i < count; i++) {
		if (is_under(files[i].path, dir)) {
			*found = files[i].path;
			fitting++;
		}
	}
	return fitting;
}

static char *by_ending(const struct step_output *step, const char *suffix)
{
	const char *found = NULL;
	size_t count = count_ending(step, suffix, true, &found);

	/* A bare name is too little to go by in another project's directory. */
	if (!count && strchr(suffix, '/'))
		count = count_ending(step, suffix, false, &found);
	return count == 1 ? xstrdup(found) : NULL;
}

/* Whether the first `len` bytes of `path`, which end with a slash if any, are a module's top. */
static bool is_go_module(const struct step_output *step, const char *task_dir, const char *path,
			 size_t len)
{
	auto_free char *manifest = xasprintf("%.*sgo.mod", (int)len, path);

	return len <= strlen(task_dir) + (*task_dir != 0) || file_list_has(step->files, manifest);
}

/* A package's directory is the end of its import path, under the top of its module. */
static char *in_go_package(const struct step_output *step, const char *name, const char *package)
{
	auto_free char *task_dir = join(step, NULL, ".");
	auto_free char *whole = xasprintf("%.*s/%s", MAX_IMPORT_PATH, package, name);

	for (const char *slash = strchr(whole, '/'); slash; slash = strchr(slash + 1, '/')) {
		const struct listed_file *files;
		size_t count = file_list_ending(step->files, slash + 1, &files), fitting = 0;
		const char *found = NULL;

		for (size_t i = 0; i < count && count <= MAX_MODULES; i++) {
			if (is_under(files[i].path, task_dir) &&
			    is_go_module(step, task_dir, files[i].path,
					 files[i].len - strlen(slash + 1))) {
				found = files[i].path;
				fitting++;
			}
		}
		if (fitting)
			return fitting == 1 ? xstrdup(found) : NULL;
	}
	return NULL;
}

/* Adds the files that `path` is from any of `dirs`. */
static void add_existing(const struct step_output *step, const struct list *dirs, const char *path,
			 struct list *found)
{
	for (size_t i = 0; i < dirs->len && found->len < 2; i++) {
		auto_free char *file = existing(step, dirs->items[i], path);

		if (file)
			list_add_once(found, file);
	}
}

/* Those from the task's directory, and from the ones that the output names. */
static void add_from_known_dirs(const struct resolver *resolver, const char *path,
				struct list *found)
{
	const struct step_output *step = resolver->step;
	auto_free char *own = existing(step, NULL, path);

	if (!resolver->warning)
		add_existing(step, &resolver->output->failed_dirs, path, found);
	if (found->len)
		return;
	if (own)
		list_add(found, own);
	if (!own || resolver->warning)
		add_existing(step, &resolver->output->dirs, path, found);
}

/* A workspace's directory usually has the last part of its name. */
static char *in_workspace(const struct step_output *step, const char *workspace, const char *path)
{
	const char *slash = strrchr(workspace, '/');
	auto_free char *suffix = xasprintf("%s/%s", slash ? slash + 1 : workspace, path);

	return by_ending(step, suffix);
}

/* Cargo prints paths from the top of its workspace, whichever member it runs in. */
static char *above_task(const struct step_output *step, const char *path)
{
	auto_free char *dir = join(step, NULL, ".");
	char *found = NULL;

	while (dir && *dir && !found) {
		char *slash = strrchr(dir, '/');
		auto_free char *parent = NULL;

		*(slash ? slash : dir) = '\0';
		parent = xasprintf(SANDBOX_WORKSPACE "/%s", dir);
		found = existing(step, parent, path);
	}
	return found;
}

static char *resolve_relative(const struct resolver *resolver, const char *path,
			      const struct line *line)
{
	const struct step_output *step = resolver->step;
	const char *package = line->go_package ? line->go_package : resolver->go_package;
	const char *names = path, *ignored;
	auto_list struct list known = { 0 };
	char *found;

	if (package && ends_with(path, ".go") && !strchr(path, '/') &&
	    (found = in_go_package(step, path, package)))
		return found;
	if (line->dir && (found = existing(step, line->dir, path)))
		return found;
	while (FITS(names, "./*", "../*"))
		names = strchr(names, '/') + 1;
	add_from_known_dirs(resolver, path, &known);
	if (known.len == 1 && !(line->workspace && resolver->output->failed_dirs.len))
		return xstrdup(known.items[0]);
	if (line->workspace && (found = in_workspace(step, line->workspace, names)))
		return found;
	if (known.len)
		return known.len == 1 ? xstrdup(known.items[0]) : NULL;
	/* As from a build directory at the top of the task's. */
	if (after_prefix(path, "../") && (found = existing(step, NULL, names)))
		return found;
	if (strchr(names, '/') && !count_ending(step, names, true, &ignored) &&
	    (found = above_task(step, names)))
		return found;
	return by_ending(step, names);
}

/* With no list to ask, a name needs an extension that starts with a letter. */
static bool looks_like_file(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && isalpha((unsigned char)dot[1]) && !strchr(dot, '/') && !strchr(path, ':') &&
	       (path[0] == '/' || !strpbrk(path, " \t('\""));
}

char *resolve_path(const struct resolver *resolver, const char *printed, const struct line *line)
{
	const struct step_output *step = resolver->step;
	const char *url = after_prefix(printed, "file://"), *name;
	auto_buf struct buf path = { 0 };
	const struct listed_file *files;

	if (!url)
		buf_puts(&path, printed);
	else if (!percent_decode(&path, url, strcspn(url, "?"), false))
		return NULL;
	if (!path.len || !utf8_valid(path.data, path.len))
		return NULL;
	for (char *at = path.data; (at = strchr(at, '\\'));)
		*at = '/';
	if (FITS(path.data, "*node_modules/*", "*site-packages/*", "*/"))
		return NULL;
	if (!step->files)
		return looks_like_file(path.data) ? join(step, NULL, path.data) : NULL;
	name = strrchr(path.data, '/');
	if (!file_list_ending(step->files, name ? name + 1 : path.data, &files))
		return NULL;
	if (path.data[0] == '/')
		return existing(step, NULL, path.data);
	return resolve_relative(resolver, path.data, line ? line : &(struct line){ 0 });
}

static struct location located(char *path, const struct place *place)
{
	return path ? (struct location){ path, place->line, place->column }
		    : (struct location){ 0 };
}

struct location resolve_place(const struct resolver *resolver, const struct place *place,
			      const struct line *line)
{
	auto_free char *printed = xstrndup(place->start, (size_t)(place->path_end - place->start));

	return located(resolve_path(resolver, printed, line), place);
}

/* "at module/a.b.Class.method(File.java" is a/b/File.java, under any directory of sources. */
static char *resolve_java_frame(const struct step_output *step, const char *frame)
{
	const char *name = strrchr(frame, '('), *start = name;
	auto_list struct list names = { 0 };
	auto_free char *method = NULL;
	auto_buf struct buf path = { 0 };

	while (start > frame && !strchr(" /", start[-1]))
		start--;
	method = xstrndup(start, (size_t)(name - start));
	list_split(&names, method, ".");
	for (size_t i = 0; i + 2 < names.len; i++)
		buf_printf(&path, "%s/", names.items[i]);
	buf_puts(&path, name + 1);
	return by_ending(step, path.data);
}

/* Tries the longest path first, and then from each space, bracket or quote. */
static char *resolve_any_start(const struct resolver *resolver, const struct place *place,
			       const struct line *line)
{
	auto_free char *text = xstrndup(place->start, (size_t)(place->path_end - place->start));
	const char *at = skip_blanks(text);
	char *path = NULL;

	if (resolver->step->files && !strstr(at, " (") &&
	    FITS(at, "*.*(*.java", "*.*(*.kt", "*.*(*.scala", "*.*(*.groovy"))
		return resolve_java_frame(resolver->step, at);
	for (int tries = 0; *at && !path && tries < MAX_STARTS; tries++) {
		path = resolve_path(resolver, at, line);
		/* What follows a space in an absolute path is no path of its own. */
		if (FITS(at, "/*/*", "file://*") && !strchr(at, '('))
			break;
		at += strcspn(at, " \t(['\"`");
		at += strspn(at, " \t(['\"`");
	}
	return path;
}

struct location resolve_line(const struct resolver *resolver, const struct line *line)
{
	struct place place = { .rest = line->text };

	for (int i = 0; i < MAX_PLACES && place_find(place.rest, &place); i++) {
		char *path = resolve_any_start(resolver, &place, line);

		if (path)
			return located(path, &place);
	}
	return (struct location){ 0 };
}
