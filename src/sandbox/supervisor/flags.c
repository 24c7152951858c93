#include "supervisor/flags.h"

#include <string.h>

#include "base/text.h"

static bool *switch_named(struct flags *flags, const char *name)
{
	if (streq(name, "--allow-rlimits"))
		return &flags->allow_rlimits;
	if (streq(name, "--lifeline"))
		return &flags->lifeline;
	if (streq(name, "--handover"))
		return &flags->handover;
	return streq(name, "--log") ? &flags->log : NULL;
}

static bool store_flag(struct flags *flags, const char *name, const char *value)
{
	if (streq(name, "--scratch")) {
		flags->scratch = value;
	} else if (streq(name, "--dir")) {
		flags->dir = value;
	} else if (streq(name, "--doors")) {
		flags->port_sockets = value;
	} else if (streq(name, "--workspace") ||
		   (streq(name, "--keep") && after_prefix(value, KEPT_DIR "/"))) {
		flags->workspace = value;
		flags->keep = streq(name, "--keep");
	} else if (streq(name, "--source") || streq(name, "--mirror")) {
		flags->source = value;
		flags->source_writable = streq(name, "--mirror");
	} else if (streq(name, "--toolchain")) {
		list_add(&flags->toolchains, value);
	} else if (streq(name, "--hide")) {
		list_add(&flags->hidden, value);
	} else if (streq(name, "--path")) {
		list_add(&flags->path, value);
	} else if (streq(name, "--env") && value[0] != '=' && strchr(value, '=')) {
		list_add(&flags->env, value);
	} else if (streq(name, "--confine") && streq(value, "outer")) {
		flags->confine = CONFINE_OUTER;
	} else {
		return streq(name, "--confine") && streq(value, "namespaces");
	}
	return true;
}

int flags_from_argv(int argc, char **argv, struct flags *flags, struct error *err)
{
	bool confined = false, isolated = false;

	*flags = (struct flags){ 0 };
	for (int i = 1; i < argc; i++) {
		const char *name = argv[i];
		bool *on = switch_named(flags, name);

		if (on)
			*on = true;
		else if (streq(name, "--isolate-network"))
			isolated = true;
		else if (++i == argc || !argv[i][0] || !store_flag(flags, name, argv[i]))
			return error_set(err, ERR_USAGE, "'%s' is unknown, or lacks a valid value",
					 name);
		confined |= streq(name, "--confine");
	}
	if (!confined || !flags->scratch)
		return error_set(err, ERR_USAGE, "--confine and --scratch are required");
	if (flags->dir && flags->workspace)
		return error_set(err, ERR_USAGE, "give --dir or --workspace, not both");
	if (flags->confine != CONFINE_OUTER)
		return 0;
	if (flags->toolchains.len || flags->hidden.len || flags->source_writable)
		return error_set(err, ERR_USAGE,
				 "--toolchain, --hide and --mirror need namespaces");
	flags->allow_rlimits = true;
	flags->shared_network = !isolated;
	return 0;
}

void flags_release(struct flags *flags)
{
	list_release(&flags->toolchains);
	list_release(&flags->hidden);
	list_release(&flags->env);
	list_release(&flags->path);
}
