#include "github_app/annotate.h"

#include "findings/excerpt.h"
#include "findings/findings.h"
#include "verify/observer.h"

/* Each 50 annotations cost a request. A run that passed gets only those that fit in its last. */
#define MOST_IF_FAILED 200
#define MOST_IF_PASSED 50

static json_t *annotation(const char *path, int64_t line, const char *level, const char *message)
{
	return json_pack("{s:o, s:I, s:I, s:s, s:o}", "path", json_from_text(path), "start_line",
			 (json_int_t)line, "end_line", (json_int_t)line, "annotation_level", level,
			 "message", json_from_text(message));
}

static void add_excerpt(struct buf *excerpt, const struct capture *stream)
{
	auto_buf struct buf text = { 0 };

	capture_text(stream, CAPTURE_MAX_TEXT, &text);
	excerpt_add(excerpt, &text);
}

/* Adds the findings of the steps that failed if `failed` is set, and otherwise of the rest. */
static void add_findings(const struct result *result, const struct observations *observations,
			 const struct file_list *files, bool failed, struct findings *findings)
{
	for (size_t i = first_public_step(result->job); i < result->job->step_count; i++) {
		const struct step *step = &result->job->steps[i];
		auto_explanation struct explanation explanation = { 0 };
		auto_buf struct buf excerpt = { 0 };

		if (outcome_failed(&result->outcomes[i]) != failed)
			continue;
		observation_explanation(&observations->steps[i], &explanation);
		add_excerpt(&excerpt, &result->outcomes[i].streams[STREAM_STDOUT]);
		add_excerpt(&excerpt, &result->outcomes[i].streams[STREAM_STDERR]);
		findings_add(findings,
			     &(struct step_output){ step->name, step->dir, files,
						    buf_text(&excerpt), explanation.failures,
						    explanation.failure_count, failed });
	}
}

json_t *annotate_result(const struct result *result, const struct observations *observations)
{
	auto_findings struct findings findings = { 0 };
	auto_file_list struct file_list listed = { 0 };
	const struct file_list *files = observed_files(result, &listed) ? &listed : NULL;
	json_t *all = json_array();
	size_t of_failed;

	add_findings(result, observations, files, true, &findings);
	of_failed = findings.count;
	add_findings(result, observations, files, false, &findings);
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

json_t *annotate_details(const json_t *details)
{
	const char *path = json_text_at(details, "path");

	if (!path)
		return json_array();
	return json_pack("[o]", annotation(path, json_number_at(details, "line"), "failure",
					   json_text_at(details, "message")));
}
