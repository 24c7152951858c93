#include "provider/workflow.h"

#include <string.h>

#include "base/clock.h"
#include "base/units.h"

extern const char workflow_commit[], workflow_dispatch[], workflow_jobs[];

static void replace(char **text, const char *mark, const char *value)
{
	auto_free char *old = *text;
	const char *at = strstr(old, mark);

	if (!at)
		abort();
	*text = xasprintf("%.*s%s%s", (int)(at - old), old, value, at + strlen(mark));
}

char *workflow_text(enum workflow_mode mode, const struct config *config, bool enterprise_server)
{
	char *text =
		xasprintf("%s%s", mode == WORKFLOW_COMMIT ? workflow_commit : workflow_dispatch,
			  workflow_jobs);

	replace(&text, "@RUNS_ON@", config->actions.runs_on);
	replace(&text, "@MINUTES@",
		number_text((config->policy.limits.job_timeout + WORKFLOW_ALLOWANCE) / MINUTE)
			.text);
	replace(&text, "@ALLOW_SELF_HOSTED@", config->actions.allow_self_hosted ? "true" : "false");
	if (enterprise_server)
		replace(&text, "cache-mode: none\n", "");
	return text;
}
