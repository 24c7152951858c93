#include "findings/findings.h"

#include <string.h>

#include "base/text.h"
#include "findings/assertion.h"
#include "findings/reported.h"

#define MAX_TITLE 200
#define MAX_MESSAGE 2000

static void finding_release(struct finding *finding)
{
	free(finding->path);
	free(finding->title);
	free(finding->message);
}

/* Only first lines are compared, as Maven repeats an error with its other lines changed. */
static bool is_known(const struct findings *findings, const struct finding *finding)
{
	size_t len = strcspn(finding->message, "\n");

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *other = &findings->items[i];

		if (other->line == finding->line && other->column == finding->column &&
		    streq(other->path, finding->path) &&
		    strncmp(other->message, finding->message, len) == 0 &&
		    strcspn(other->message, "\n") == len)
			return true;
	}
	return false;
}

static void add(struct findings *findings, const struct location *location, bool warning,
		const char *title, const char *message)
{
	struct finding finding = { .line = location->line,
				   .column = location->column,
				   .warning = warning };

	if (!location->path || location->line < 1 || findings->count == MAX_FINDINGS)
		return;
	finding.path = xstrdup(location->path);
	finding.title = assertion_clip(title, MAX_TITLE);
	finding.message = assertion_clip(message, MAX_MESSAGE);
	if (is_known(findings, &finding))
		finding_release(&finding);
	else
		*append(findings->items, findings->count) = finding;
}

/* Whether one of the findings from `first` to before `end` is on that line. */
static bool has_line(const struct findings *findings, size_t first, size_t end,
		     const struct location *location)
{
	for (size_t i = first; i < end; i++)
		if (findings->items[i].line == location->line &&
		    streq(findings->items[i].path, location->path))
			return true;
	return false;
}

void findings_add(struct findings *findings, const struct step_output *step)
{
	auto_diagnostics struct diagnostics diagnostics = { 0 };
	size_t first_test = findings->count, end_of_tests;

	diagnostics_read(&diagnostics, step, step->excerpt);
	for (size_t i = 0; i < step->failure_count && findings->count < MAX_FINDINGS; i++) {
		auto_buf struct buf message = { 0 };
		struct location location =
			reported_explain(step, &diagnostics, &step->failures[i], &message);

		add(findings, &location, false, step->failures[i].name, buf_text(&message));
		free(location.path);
	}
	end_of_tests = findings->count;
	/* Errors come first, so that warnings cannot use up the limit. */
	for (int warnings = 0; warnings <= 1; warnings++) {
		for (size_t i = 0; i < diagnostics.count; i++) {
			const struct diagnostic *each = &diagnostics.items[i];

			/* A test's failure is often in the output too. */
			if (each->severity != SEVERITY_MENTION &&
			    (each->severity == SEVERITY_WARNING) == warnings &&
			    (step->failed || each->from_checker) &&
			    !has_line(findings, first_test, end_of_tests, &each->location))
				add(findings, &each->location, warnings, step->task, each->message);
		}
	}
}

void findings_release(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		finding_release(&findings->items[i]);
	free(findings->items);
	*findings = (struct findings){ 0 };
}
