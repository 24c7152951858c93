#include "cli/toolchains.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/printer.h"
#include "wire/job.h"

#define MAX_TOOL_VERSIONS 65536

/* Where package clients look for passwords within their own installation. */
#define SECRETS "etc/npmrc etc/gemrc pip.conf gradle.properties init.d"

/*
 * How to know an installation by its directory on the PATH, and what of it to share. Paths start
 * from its root, which is that directory's parent, and lists are separated by spaces.
 */
struct layout {
	const char *entry;    /* a pattern for the directory on the PATH */
	const char *marker;   /* this must exist too */
	const char *parts;    /* all that is shared; NULL for the whole root */
	const char *hidden;   /* patterns for what is then covered */
	const char *variable; /* is set to the root */
	const char *choice;   /* a variable of the user's that picks a version */
};

/* The first that matches is used. */
static const struct layout layouts[] = {
	{ "*cargo/bin", "bin", "bin" },
	/* The rest of a conda prefix records its channels' URLs, which can hold tokens. */
	{ "*/bin", "conda-meta/history",
	  "bin compiler_compat include lib libexec share ssl aarch64-conda-linux-gnu "
	  "x86_64-conda-linux-gnu" },
	{ "*/bin", "bin/m2.conf", "bin boot conf/logging lib" },
	{ "*/bin", "src/runtime/proc.go", .hidden = "pkg/mod" },
	{ "*/bin", "bin/volta-shim", "bin layout.v3 layout.v4 tools",
	  "tools/image/node/*/etc/npmrc", "VOLTA_HOME" },
	/* That hook would fail every `pip install`, by trying to write a shim. */
	{ "*pyenv/shims", "versions",
	  .hidden = "pyenv.d/exec/pip-rehash.bash versions/*/pip.conf versions/*/envs/*/pip.conf "
		    "versions/*/.condarc versions/*/conda-meta versions/*/pkgs",
	  .choice = "PYENV_VERSION" },
	{ "*/versions/node/v*/bin", "bin/node", .hidden = SECRETS },
	{ "*/fnm_multishells/*/bin", "bin/node", .hidden = SECRETS },
	{ "*/node-versions/v*/installation/bin", "bin/node", .hidden = SECRETS },
	{ "*pyenv/versions/*/bin", "bin", .hidden = SECRETS " envs" },
	{ "*sdkman/candidates/*/*/bin", "bin", .hidden = SECRETS },
	{ "*mise/installs/*/*/bin", "bin", .hidden = SECRETS },
	{ "*asdf/installs/*/*/bin", "bin", .hidden = SECRETS },
};

static const struct layout rustup_layout = { .variable = "RUSTUP_HOME",
					     .choice = "RUSTUP_TOOLCHAIN" };

static const char *const system_entries[] = { "/usr/local/bin", "/usr/bin", "/bin" };

/* A sandbox has its own of these. */
static const char *const taken_places[] = { SANDBOX_WORKSPACE, SANDBOX_HOME, SANDBOX_SOURCE,
					    "/proc", "/dev" };

struct search {
	struct sandbox_config *sandbox;
	const char *project;
	char *home; /* with no link in it */
	/* The system's entries so far, which go before the next that is found. */
	struct list system;
};

static bool is_within(const char *path, const char *dir)
{
	return streq(dir, "/") || path_within(path, dir);
}

/* Whether `root`, which resolves to `real`, is safe to mount in a sandbox under the same path. */
static bool may_share(const struct search *search, const char *root, const char *real)
{
	auto_free char *slashed = xasprintf("%s/", root);

	if (root[0] != '/' || strchr(root, ':') || strstr(slashed, "/./") ||
	    strstr(slashed, "/../"))
		return false;
	for (size_t i = 0; i < COUNT(taken_places); i++)
		if (is_within(root, taken_places[i]))
			return false;
	return !is_within(search->home, real) && !ends_with(real, "/.local");
}

static void share_parts(struct sandbox_config *sandbox, const char *root, const char *real,
			const char *names)
{
	auto_list struct list parts = { 0 };

	list_split(&parts, names, " ");
	for (size_t i = 0; i < parts.len; i++) {
		auto_free char *path = xasprintf("%s/%s", root, parts.items[i]);
		auto_free char *target = realpath(path, NULL);

		if (target && is_within(target, real) && !streq(target, real))
			list_add_once(&sandbox->toolchains, path);
	}
}

static void hide(struct sandbox_config *sandbox, const char *real, const char *patterns)
{
	auto_list struct list each = { 0 };
	auto_buf struct buf quoted = { 0 };

	for (const char *at = real; *at; at++)
		buf_printf(&quoted, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
	list_split(&each, patterns, " ");
	for (size_t i = 0; i < each.len; i++) {
		auto_free char *pattern = xasprintf("%s/%s", buf_text(&quoted), each.items[i]);
		auto_with(globfree) glob_t found = { 0 };

		glob(pattern, GLOB_NOSORT, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++)
			list_add(&sandbox->hidden, found.gl_pathv[j]);
	}
}

static void set_unless_configured(struct list *env, const char *name, const char *value)
{
	auto_free char *start = xasprintf("%s=", name);

	for (size_t i = 0; i < env->len; i++)
		if (after_prefix(env->items[i], start))
			return;
	list_addf(env, "%s%s", start, value);
}

static bool add_installation(struct search *search, const char *root, const struct layout *layout)
{
	struct sandbox_config *sandbox = search->sandbox;
	auto_free char *real = realpath(root, NULL);

	if (!real || !may_share(search, root, real))
		return false;
	if (layout->parts)
		share_parts(sandbox, root, real, layout->parts);
	else
		list_add_once(&sandbox->toolchains, root);
	if (layout->hidden)
		hide(sandbox, real, layout->hidden);
	if (layout->variable)
		set_unless_configured(&sandbox->env, layout->variable, root);
	if (layout->choice && environment(layout->choice))
		set_unless_configured(&sandbox->env, layout->choice, environment(layout->choice));
	return true;
}

static const struct layout *find_layout(const char *entry, const char *root)
{
	for (size_t i = 0; i < COUNT(layouts); i++)
		if (fnmatch(layouts[i].entry, entry, 0) == 0 && exists_in(root, layouts[i].marker))
			return &layouts[i];
	return NULL;
}

static bool add_entry(struct search *search, const char *entry)
{
	auto_free char *root = xstrndup(entry, (size_t)(strrchr(entry, '/') - entry));
	const struct layout *layout = find_layout(entry, root);

	if (!layout || !add_installation(search, root, layout))
		return false;
	list_add_all(&search->sandbox->path, &search->system);
	list_release(&search->system);
	list_add(&search->sandbox->path, entry);
	return true;
}

/* rustup's programs are proxies. The compilers are in another directory, which is shared too. */
static void add_rustup(struct search *search)
{
	auto_free char *usual = xasprintf("%s/.rustup", search->home);
	const char *root = environment("RUSTUP_HOME") ? environment("RUSTUP_HOME") : usual;

	if (exists_in(root, "toolchains"))
		add_installation(search, root, &rustup_layout);
}

static void add_asdf_version(struct search *search, const char *installs, const char *name,
			     const char *version)
{
	auto_free char *root = xasprintf("%s/%s/%s", installs, name, version);
	auto_free char *entry = xasprintf("%s/%s", root, streq(name, "golang") ? "go/bin" : "bin");

	if (!streq(version, "system") && !add_entry(search, entry))
		print_note("asdf has no %s %s that a sandbox can use; see .tool-versions", name,
			   version);
}

/* The file is not trusted, so it may only choose among the versions that are installed. */
static void add_tool_versions(struct search *search, const char *installs, const char *dir,
			      struct list *seen)
{
	auto_free char *path = xasprintf("%s/.tool-versions", dir);
	auto_list struct list lines = { 0 };
	auto_buf struct buf text = { 0 };
	struct error ignored;
	struct stat status;

	if ((dir == search->project ? lstat : stat)(path, &status) < 0 ||
	    !S_ISREG(status.st_mode) || read_file(path, &text, MAX_TOOL_VERSIONS, &ignored) < 0)
		return;
	list_split(&lines, buf_text(&text), "\r\n");
	for (size_t i = 0; i < lines.len; i++) {
		auto_list struct list words = { 0 };

		list_split(&words, lines.items[i], " \t");
		if (words.len < 2 || !made_of(words.items[0], ALPHANUMERIC "-_") ||
		    !made_of(words.items[1], ALPHANUMERIC "-_.+") || list_has(seen, words.items[0]))
			continue;
		list_add(seen, words.items[0]);
		add_asdf_version(search, installs, words.items[0], words.items[1]);
	}
}

/* asdf's shims need asdf itself and the user's home, so the versions are chosen here instead. */
static void add_asdf(struct search *search, const char *shims)
{
	auto_free char *installs =
		xasprintf("%.*s/installs", (int)(strrchr(shims, '/') - shims), shims);
	auto_list struct list seen = { 0 };

	if (search->project)
		add_tool_versions(search, installs, search->project, &seen);
	add_tool_versions(search, installs, search->home, &seen);
}

static void add_path_directory(struct search *search, const char *entry)
{
	if (exists_in(entry, "rustup"))
		add_rustup(search);
	if (name_index(entry, system_entries, COUNT(system_entries)) >= 0)
		list_add(&search->system, entry);
	else if (ends_with(entry, "asdf/shims"))
		add_asdf(search, entry);
	else
		add_entry(search, entry);
}

void toolchains_find(const char *dir, struct sandbox_config *sandbox)
{
	auto_free char *home = environment("HOME") ? realpath(environment("HOME"), NULL) : NULL;
	auto_list struct list entries = { 0 }, seen = { 0 };
	struct search search = { sandbox, dir, home };

	/* Without knowing the home, we could not be sure of leaving it out. */
	if (!home || !environment("PATH"))
		return;
	list_split(&entries, environment("PATH"), ":");
	for (size_t i = 0; i < entries.len; i++) {
		char *entry = entries.items[i];

		while (ends_with(entry, "/"))
			entry[strlen(entry) - 1] = '\0';
		if (entry[0] == '/' && !list_has(&seen, entry))
			add_path_directory(&search, entry);
		list_add(&seen, entry);
	}
	list_release(&search.system);
}
