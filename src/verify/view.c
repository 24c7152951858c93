#include "verify/view.h"

#include "findings/findings.h"
#include "job/label.h"
#include "job/view.h"
#include "verify/verdict.h"

/* A verification has many steps, and its verdicts name the tests that matter. */
#define LISTED_IN_RUN 100
#define LISTED_IN_VERIFICATION 10

static json_t *view_tests(const struct result *result, size_t step)
{
	size_t most = is_verification(result->job) ? LISTED_IN_VERIFICATION : LISTED_IN_RUN;
	auto_test_report struct test_report report = { 0 };
	auto_list struct list failing = { 0 };
	json_int_t counts[3] = { 0 };

	report_of_step(result, step, &report);
	if (!report.found && !report.problem)
		return NULL;
	for (size_t i = 0; i < report.count; i++)
		counts[report.tests[i].status]++;
	test_report_name_failures(&report, most, &failing);
	return json_pack("{s:I, s:I, s:I, s:o, s:b}", "passed", counts[TEST_PASSED], "failed",
			 counts[TEST_FAILED], "skipped", counts[TEST_SKIPPED], "failing",
			 json_from_list(&failing), "complete", !report.problem);
}

json_t *verify_view(const struct result *result)
{
	json_t *view = view_result(result), *step;
	size_t first = first_public_step(result->job), i;

	json_array_foreach(json_at(view, "steps"), i, step)
		json_put(step, "tests",
			 result->outcomes[first + i].ended ? view_tests(result, first + i) : NULL);
	json_put(view, "verdicts", verdicts_of(result));
	return view;
}

void verify_view_untried(json_t *view, const json_t *request)
{
	const char *code = json_text_at(view, "reason.code");
	const json_t *fix;
	size_t i;

	json_array_foreach(json_at(request, "fixes"), i, fix)
		json_array_append_new(
			json_at(view, "verdicts"),
			verdict_untried(json_text_at(fix, "id"), code ? code : "not_started"));
}
