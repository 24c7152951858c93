/* Findings straight from a job's result. */
#include "base/text.h"
#include "findings/excerpt.h"
#include "findings/findings.h"
#include "job/label.h"

#define MAX_FAILING 100

void report_of_step(const struct result *result, size_t step, struct test_report *report)
{
	const struct outcome *outcome = &result->outcomes[step];

	*report = (struct test_report){ 0 };
	if (!label_of(&result->job->steps[step], LABEL_REPORT))
		return;
	if (streq(outcome->reason.code, "collect_incomplete"))
		report->problem = "is in too many files";
	for (size_t i = 0; i < outcome->file_count; i++) {
		const struct collected *file = &outcome->files[i];

		if (file->size == (int64_t)file->data.len)
			test_report_add_file(report, &file->data);
		else
			report->problem = "is over limits.report_size or limits.job_output";
	}
}

void findings_of_step(const struct result *result, size_t step, struct findings *findings)
{
	const struct step *planned = &result->job->steps[step];
	auto_test_report struct test_report report = { 0 };
	auto_buf struct buf excerpt = { 0 };

	report_of_step(result, step, &report);
	for (int stream = STREAM_STDOUT; stream <= STREAM_STDERR; stream++) {
		auto_buf struct buf text = { 0 };

		capture_text(&result->outcomes[step].streams[stream], CAPTURE_MAX_TEXT, &text);
		excerpt_add(&excerpt, &text);
	}
	findings_add(findings, &(struct step_output){ step_title(planned), planned->dir, NULL,
						      buf_text(&excerpt), report.failures,
						      report.failure_count, .failed = true });
}

void failing_tests(const struct result *result, size_t step, struct list *names)
{
	auto_test_report struct test_report report = { 0 };

	report_of_step(result, step, &report);
	test_report_name_failures(&report, MAX_FAILING, names);
}
