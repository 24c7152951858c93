#include "supervisor/environment.h"

#include <string.h>

#include "base/text.h"
#include "supervisor/proxy.h"
#include "wire/hosts.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static const char *const default_variables[] = {
	("PATH=" SYSTEM_PATH), ("HOME=" SANDBOX_HOME), "USER=sandbox",
	"LOGNAME=sandbox",     "LANG=C.UTF-8",         "CI=true",
};

/* Between them, npm, pip, cargo, git, curl, Go and Yarn read all of these. */
static const char *const proxy_variables[] = {
	"http_proxy",  "https_proxy",     "HTTP_PROXY",
	"HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"
};

static const char *const loopback_names[] = { "localhost", "127.0.0.1", "::1" };

static char **find_variable(const struct list *env, const char *assignment)
{
	size_t len = strcspn(assignment, "=") + 1;

	for (size_t i = 0; i < env->len; i++)
		if (strncmp(env->items[i], assignment, len) == 0)
			return &env->items[i];
	return NULL;
}

static void assign_variable(struct list *env, const char *assignment)
{
	char **slot = find_variable(env, assignment);

	if (slot)
		replace_string(slot, assignment);
	else
		list_add(env, assignment);
}

/* Whether the name of one of the operator's private hosts begins with `start`. */
static bool names_private_host(const struct job *job, const char *start)
{
	for (size_t i = 0; i < job->private_hosts.len; i++) {
		struct host host;

		if (host_parse(job->private_hosts.items[i], &host) &&
		    after_prefix(host.name, start))
			return true;
	}
	return false;
}

/*
 * Loopback names bypass the proxy, and so mean the sandbox itself. One that the operator has listed
 * as a private host goes through the proxy instead, and so means the machine.
 */
static void add_proxy_settings(struct list *env, const struct job *job)
{
	auto_list struct list direct = { 0 };
	auto_free char *commas = NULL;
	bool all_direct;

	for (size_t i = 0; i < COUNT(loopback_names); i++)
		if (!names_private_host(job, loopback_names[i]))
			list_add(&direct, loopback_names[i]);
	commas = list_join(&direct, ",");
	all_direct = direct.len == COUNT(loopback_names) && !names_private_host(job, "127.");
	for (size_t i = 0; i < COUNT(proxy_variables); i++)
		list_addf(env, "%s=http://" PROXY_ADDRESS ":%d", proxy_variables[i], PROXY_PORT);
	list_addf(env, "no_proxy=%s", commas);
	list_addf(env, "NO_PROXY=%s", commas);
	list_add(env, "NODE_USE_ENV_PROXY=1");
	/*
	 * Gradle follows the JVM's own settings, and Maven does with useSystemProperties.
	 * The JVM goes directly to all of loopback or, given an empty list, to none of it.
	 */
	list_addf(env,
		  "JAVA_TOOL_OPTIONS=-Dhttp.proxyHost=" PROXY_ADDRESS " -Dhttp.proxyPort=%d "
		  "-Dhttps.proxyHost=" PROXY_ADDRESS " -Dhttps.proxyPort=%d "
		  "-Daether.connector.http.useSystemProperties=true%s",
		  PROXY_PORT, PROXY_PORT, all_direct ? "" : " -Dhttp.nonProxyHosts=");
}

static void put_first_on_path(struct list *env, const struct list *dirs)
{
	char **slot = find_variable(env, "PATH=");
	auto_free char *joined = list_join(dirs, ":"), *old = NULL;

	if (!slot || !dirs->len)
		return;
	old = *slot;
	*slot = xasprintf("PATH=%s:%s", joined, old + strlen("PATH="));
}

/*
 * A setup step sees /source and its result is trusted, so its PATH leaves out the home directory,
 * where an earlier command could have put a program.
 */
static void add_machine_path(struct list *env, const struct list *dirs, const struct step *step)
{
	auto_list struct list trusted = { 0 };

	for (size_t i = 0; i < dirs->len; i++)
		if (!step->setup || !after_prefix(dirs->items[i], SANDBOX_HOME "/"))
			list_add(&trusted, dirs->items[i]);
	put_first_on_path(env, &trusted);
}

void environment_build(struct list *env, const struct flags *flags, const struct job *job,
		       const struct step *step)
{
	for (size_t i = 0; i < COUNT(default_variables); i++)
		list_add(env, default_variables[i]);
	if (step->allow_hosts.len && !flags->shared_network)
		add_proxy_settings(env, job);
	for (size_t i = 0; i < flags->env.len; i++)
		assign_variable(env, flags->env.items[i]);
	add_machine_path(env, &flags->path, step);
	for (size_t i = 0; i < step->env.len; i++)
		assign_variable(env, step->env.items[i]);
	put_first_on_path(env, &step->path);
}
