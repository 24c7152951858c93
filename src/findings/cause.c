#include "findings/cause.h"

#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "findings/place.h"

/* Takes the place of the first finding of `step`. */
static void locate(const struct step_output *step, struct cause *cause)
{
	auto_findings struct findings findings = { 0 };

	findings_add(&findings, step);
	if (findings.count) {
		cause->path = steal(findings.items[0].path);
		cause->line = (int)findings.items[0].line;
	}
}

void cause_of_test(const struct step_output *step, const struct failure *failure,
		   struct cause *cause)
{
	const char *text = failure->message ? failure->message : failure->details;

	*cause = (struct cause){ clip(text ? text : "", CAUSE_MAX_MESSAGE) };
	locate(&(struct step_output){ step->task, step->dir, step->files, "", failure, 1 }, cause);
}

/* The first line that speaks of an error, and that the baseline did not print. */
static const char *new_error(const struct list *lines, const char *baseline)
{
	for (size_t i = 0; i < lines->len; i++)
		if ((strstr(lines->items[i], "Error: ") || strstr(lines->items[i], "error: ")) &&
		    !(baseline && strstr(baseline, lines->items[i])))
			return lines->items[i];
	return NULL;
}

bool cause_of_step(const struct step_output *step, const char *baseline_excerpt,
		   struct cause *cause)
{
	auto_list struct list lines = { 0 };
	const char *error;

	*cause = (struct cause){ 0 };
	list_split(&lines, step->excerpt, "\n");
	if (!lines.len)
		return false;
	error = new_error(&lines, baseline_excerpt);
	cause->message = clip(error ? error : lines.items[lines.len - 1], CAUSE_MAX_MESSAGE);
	locate(step, cause);
	return true;
}

bool cause_not_reported(const struct step_output *step, const char *baseline_excerpt,
			struct cause *cause)
{
	auto_list struct list lines = { 0 };

	*cause = (struct cause){ 0 };
	list_split(&lines, step->excerpt, "\n");
	return !step->failure_count && new_error(&lines, baseline_excerpt) &&
	       cause_of_step(step, baseline_excerpt, cause);
}

void cause_release(struct cause *cause)
{
	free(cause->message);
	free(cause->path);
	*cause = (struct cause){ 0 };
}
