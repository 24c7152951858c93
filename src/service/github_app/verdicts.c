/* What the check on a pull request's suggestions says. */
#include "github_app/summary.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "github_app/check_details.h"
#include "github_app/markdown.h"
#include "github_app/reply.h"

#define NAMES_SHOWN 5

static void add_tests(struct buf *out, const struct verdict *verdict)
{
	static const char *const headings[TEST_GROUPS] = { [TESTS_FIXED] = "Fixed",
							   [TESTS_BROKEN] = "Broken",
							   [TESTS_STILL_FAILING] = "Still failing",
							   [TESTS_MISSING] = "Missing",
							   [TESTS_FLAKY] = "Flaky" };

	for (size_t i = 0; i < TEST_GROUPS; i++) {
		const struct named_tests *tests = &verdict->tests[i];

		if (tests->count == 0)
			continue;
		buf_printf(out, "%s: ", headings[i]);
		for (size_t j = 0; j < tests->names.len && j < NAMES_SHOWN; j++) {
			buf_puts(out, j ? ", " : "");
			markdown_code(out, tests->names.items[j], 60);
		}
		if (tests->count > NAMES_SHOWN)
			buf_printf(out, " and %" PRId64 " more", tests->count - NAMES_SHOWN);
		buf_puts(out, ". ");
	}
}

static void add_row(struct buf *out, const struct verdict *verdict, const json_t *place)
{
	const char *phrase = verdict_phrase(verdict->kind), *url = json_text_at(place, "url");
	auto_free char *where = xasprintf("%s:%" PRId64, json_text_at(place, "path"),
					  json_number_at(place, "line"));

	buf_puts(out, url ? "| [" : "| ");
	markdown_code(out, where, 120);
	if (url)
		buf_printf(out, "](%s)", url);
	buf_printf(out, " | %.*s | ", (int)strcspn(phrase, ":"), phrase);
	add_tests(out, verdict);
	if (verdict->reason.message)
		markdown_inline(out, verdict->reason.message);
	buf_puts(out, " |\n");
}

/*
 * A suggestion that breaks something is no fault of the pull request's, so that is neutral and not
 * a failure. If nothing could be learned, someone must act.
 */
static const char *conclude(const json_t *run, const struct verdicts *verdicts, struct buf *title)
{
	size_t all = verdicts->count, good = 0, i;
	const json_t *step;

	json_array_foreach(json_at(run, "steps"), i, step) {
		const char *ending = json_text_at(step, "ending"),
			   *code = json_text_at(step, "reason.code");

		if (streq(ending, "cancelled")) {
			buf_puts(title, "Cancelled");
			return "cancelled";
		}
		if (streq(ending, "lost") ||
		    (streq(ending, "not_started") && !code_is(code, ERR_SKIPPED)))
			all = 0;
	}
	if (all == 0) {
		buf_puts(title, "The suggestions could not be tried");
		return "action_required";
	}
	for (i = 0; i < all; i++)
		good += verdict_is_good(&verdicts->items[i]);
	buf_printf(title, "%zu of %zu suggestion%s work%s", good, all, all == 1 ? "" : "s",
		   all == 1 ? "s" : "");
	return good == all ? "success" : "neutral";
}

json_t *summary_of_verdicts(const json_t *run, const struct verdicts *verdicts,
			    const json_t *details)
{
	auto_buf struct buf title = { 0 }, summary = { 0 };
	const char *conclusion = conclude(run, verdicts, &title);

	if (streq(conclusion, "action_required") && json_text_at(run, "reason.message")) {
		markdown_inline(&summary, json_text_at(run, "reason.message"));
		buf_puts(&summary, "\n\n");
	}
	buf_puts(&summary, "| Suggestion | Verdict | Details |\n|---|---|---|\n");
	for (size_t i = 0; i < verdicts->count; i++)
		add_row(&summary, &verdicts->items[i],
			json_object_get(json_at(details, "suggestions"), verdicts->items[i].id));
	summary_add_origin(&summary, json_text_at(run, "commit"), json_text_at(run, "id"),
			   json_text_at(run, "html_url"), details);
	return summary_body(conclusion, &title, &summary, BUTTON_RERUN,
			    json_text_at(run, "html_url"));
}
