/* Projects with a package.json, under npm, pnpm or Yarn. */
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/service/draft.h"
#include "job/json.h"

/* Runners have no pnpm and only the first Yarn, so npm installs those in the home directory. */
#define OWN_PREFIX "\"$HOME/.local\""
#define OWN_PATH "export PATH=\"$HOME/.local/bin:$PATH\"\n"

#define REPORT "junit.xml"

struct manager {
	const char *name, *lockfile;
	const char *package, *version; /* that provide it, unless it comes with Node */
	const char *locked;            /* installs just what the lock file says */
	const char *inputs;
};

static const struct manager npm = {
	.name = "npm",
	.lockfile = "package-lock.json",
	.locked = "ci",
	.inputs = "package-lock.json npm-shrinkwrap.json",
};

static const struct manager pnpm = {
	.name = "pnpm",
	.lockfile = "pnpm-lock.yaml",
	.package = "pnpm",
	.version = "10",
	.locked = "install --frozen-lockfile",
	.inputs = "pnpm-lock.yaml pnpm-workspace.yaml",
};

static const struct manager first_yarn = {
	.name = "yarn",
	.lockfile = "yarn.lock",
	.package = "yarn",
	.version = "1",
	.locked = "install --frozen-lockfile",
	.inputs = "yarn.lock .yarnrc",
};

static const struct manager later_yarn = {
	.name = "yarn",
	.lockfile = "yarn.lock",
	.package = "@yarnpkg/cli-dist",
	.version = "4",
	.locked = "install --immutable",
	.inputs = "yarn.lock .yarnrc.yml .yarn",
};

static const char *const checks[] = { "lint", "typecheck" };

/* `named` is the manifest's packageManager, such as "pnpm@9.1.0+sha512.…". */
static const struct manager *choose_manager(const struct draft *draft, const char *named)
{
	if (after_prefix(named, "yarn@"))
		return after_prefix(named, "yarn@1.") ? &first_yarn : &later_yarn;
	if (after_prefix(named, "npm@"))
		return &npm;
	if (after_prefix(named, "pnpm@") || draft_has(draft, pnpm.lockfile))
		return &pnpm;
	if (draft_has(draft, "yarn.lock"))
		return draft_finds(draft, "yarn.lock", "^__metadata:") ? &later_yarn : &first_yarn;
	return &npm;
}

/* The caller frees it. Each pnpm reads only the lock files of its own time. */
static char *choose_version(const struct draft *draft, const struct manager *manager,
			    const char *named)
{
	const char *at = after_prefix(named, manager->name) ? strchr(named, '@') : NULL;

	if (at && strspn(at + 1, DIGITS))
		return xstrndup(at + 1, strspn(at + 1, ALPHANUMERIC ".-"));
	if (manager == &pnpm && draft_finds(draft, pnpm.lockfile, "^lockfileVersion: '?5"))
		return xstrdup("7");
	if (manager == &pnpm && draft_finds(draft, pnpm.lockfile, "^lockfileVersion: '?6"))
		return xstrdup("8");
	return xstrdup(manager->version);
}

static void add_install(struct draft *draft, const struct manager *manager, const char *named)
{
	bool locked = draft_has(draft, manager->lockfile) ||
		      (manager == &npm && draft_has(draft, "npm-shrinkwrap.json"));

	draft_begin(draft, manager->name, "**/package.json .npmrc patches");
	list_split(&draft->inputs, manager->inputs, " ");
	if (manager->package) {
		auto_free char *version = choose_version(draft, manager, named);

		list_addf(&draft->install, "npm install --global --prefix " OWN_PREFIX " %s@%s",
			  manager->package, version);
		list_add(&draft->install, OWN_PATH);
	}
	list_addf(&draft->install, "%s %s", manager->name,
		  locked                   ? manager->locked
		  : manager == &later_yarn ? "install --no-immutable"
					   : "install");
}

/* NULL if there is none. `npm init` writes a test that only fails. */
static const char *find_script(const json_t *manifest, const char *name)
{
	const char *script = json_text_at(json_at(manifest, "scripts"), name);

	return script && !strstr(script, "no test specified") ? script : NULL;
}

static struct task *add_script(struct draft *draft, const struct manager *manager, const char *name,
			       const char *needs, const char *flags)
{
	return draft_task(draft, name, needs, "%s%s run %s%s%s", manager->package ? OWN_PATH : "",
			  manager->name, name, flags[0] && manager == &npm ? " --" : "", flags);
}

/* Flags for a JUnit report, or "". They can be added only to a script that is one command. */
static const char *report_flags(const json_t *manifest, const char *script)
{
	if (strpbrk(script, ";&|>") || strstr(script, "--reporter"))
		return "";
	if (after_prefix(script, "vitest"))
		return " --reporter=default --reporter=junit --outputFile.junit=" REPORT;
	if (after_prefix(script, "jest") && json_at(manifest, "devDependencies.jest-junit"))
		return " --reporters=default --reporters=jest-junit";
	return "";
}

static void add_test(struct draft *draft, const struct manager *manager, const json_t *manifest,
		     const char *build)
{
	const char *script = find_script(manifest, "test"), *flags = report_flags(manifest, script);
	struct task *test = add_script(draft, manager, "test", build, flags);
	bool built_in = after_prefix(script, "node ") && strstr(script, " --test") &&
			!strstr(script, "--test-reporter") && !strpbrk(script, ";&|");

	/* Node would take flags after a file's name for more files. */
	if (built_in)
		list_add(&test->env,
			 "NODE_OPTIONS=--test-reporter=spec --test-reporter-destination=stdout "
			 "--test-reporter=junit --test-reporter-destination=" REPORT);
	if (built_in || flags[0])
		list_add(&test->reports, REPORT);
}

static bool has_scripts(const json_t *manifest)
{
	for (size_t i = 0; i < COUNT(checks); i++)
		if (find_script(manifest, checks[i]))
			return true;
	return find_script(manifest, "build") || find_script(manifest, "test");
}

void survey_node(struct draft *draft)
{
	auto_free char *text = draft_read(draft, "package.json");
	auto_json json_t *manifest =
		json_loads(text + (after_prefix(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0), 0, NULL);
	const char *field = json_text_at(manifest, "packageManager"), *named = field ? field : "";
	const struct manager *manager = choose_manager(draft, named);
	const char *build = NULL;

	if (!has_scripts(manifest))
		return;
	if (!draft_pin(draft, "node", ".nvmrc", 1))
		draft_pin(draft, "node", ".node-version", 1);
	add_install(draft, manager, named);
	if (find_script(manifest, "build"))
		build = add_script(draft, manager, "build", NULL, "")->name;
	for (size_t i = 0; i < COUNT(checks); i++)
		if (find_script(manifest, checks[i]))
			add_script(draft, manager, checks[i], NULL, "");
	if (find_script(manifest, "test"))
		add_test(draft, manager, manifest, build);
}
