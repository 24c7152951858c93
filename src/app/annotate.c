#include "app/annotate.h"

#include "findings/findings.h"

/* Every fifty cost a write. A run that passed gets no more than come free with its conclusion. */
#define MOST_IF_FAILED 200
#define MOST_IF_PASSED 50

static json_t *annotation(const char *path, int64_t line, const char *level, const char *message)
{
	return json_pack("{s:o, s:I, s:I, s:s, s:o}", "path", json_from_text(path), "start_line",
			 (json_int_t)line, "end_line", (json_int_t)line, "annotation_level", level,
			 "message", json_from_text(message));
}

static void add_findings(const struct result *result, bool failed, struct findings *findings)
{
	for (size_t i = first_public_step(result->job); i < result->job->step_count; i++)
		if (outcome_failed(&result->outcomes[i]) == failed)
			findings_of_step(result, i, findings);
}

json_t *annotate_result(const struct result *result)
{
	auto_findings struct findings findings = { 0 };
	json_t *all = json_array();
	size_t of_failed;

	add_findings(result, true, &findings);
	of_failed = findings.count;
	add_findings(result, false, &findings);
	for (size_t i = 0; i < findings.count && i < (of_failed ? MOST_IF_FAILED : MOST_IF_PASSED);
	     i++) {
		const struct finding *finding = &findings.items[i];
		json_t *one = annotation(finding->path, finding->line,
					 finding->warning || i >= of_failed ? "warning" : "failure",
					 finding->message);

		json_put_text(one, "title", finding->title);
		if (finding->column) {
			json_put_number(one, "start_column", finding->column);
			json_put_number(one, "end_column", finding->column);
		}
		json_array_append_new(all, one);
	}
	return all;
}

json_t *annotate_notice(const json_t *notice)
{
	const char *path = json_text_at(notice, "path");

	if (!path)
		return json_array();
	return json_pack("[o]", annotation(path, json_number_at(notice, "line"), "failure",
					   json_text_at(notice, "message")));
}
