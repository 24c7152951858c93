#include "launch/namespace.h"

#include "base/io.h"
#include "launch/scope.h"

int namespace_start_with(const struct sandbox_options *options, const char *const *flags,
			 struct sandbox *sandbox, struct error *err)
{
	auto_list struct list argv = { 0 };
	auto_free char *program = NULL;

	*sandbox = (struct sandbox){ 0 };
	if (find_sibling("ranproof-supervisor", &program, err) < 0)
		return -1;
	if (options->own_scope)
		scope_add_launcher(&argv, program);
	list_add(&argv, program);
	list_split(&argv, "--confine namespaces --lifeline --scratch", " ");
	list_addf(&argv, "%s/scratch", options->state_dir);
	list_add(&argv, "--hide");
	list_add(&argv, options->state_dir);
	if (options->dir) {
		list_add(&argv, "--dir");
		list_add(&argv, options->dir);
	}
	if (options->allow_rlimits)
		list_add(&argv, "--allow-rlimits");
	list_add_flagged(&argv, "--toolchain", &options->toolchains);
	list_add_flagged(&argv, "--hide", &options->hidden);
	list_add_flagged(&argv, "--env", &options->env);
	list_add_flagged(&argv, "--path", &options->path);
	while (*flags)
		list_add(&argv, *flags++);
	return sandbox_spawn(&argv, sandbox, err);
}

int namespace_start(const struct sandbox_options *options, struct sandbox *sandbox,
		    struct error *err)
{
	return namespace_start_with(options, (const char *[]){ NULL }, sandbox, err);
}
