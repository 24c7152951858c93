/* What the check on a pull request's suggestions says. */
#include "app/summary.h"

#include <inttypes.h>
#include <string.h>

#include "app/markdown.h"
#include "app/notice.h"
#include "app/reply.h"
#include "base/text.h"

#define NAMES_SHOWN 5

static void add_tests(struct buf *out, const json_t *verdict)
{
	static const char *const kinds[][2] = { { "fixed", "Fixed" },
						{ "broken", "Broken" },
						{ "still_failing", "Still failing" },
						{ "missing", "Missing" } };

	for (size_t i = 0; i < COUNT(kinds); i++) {
		const json_t *names = json_object_get(json_at(verdict, "tests"), kinds[i][0]);
		size_t count = json_array_size(names);

		if (count)
			buf_printf(out, "%s: ", kinds[i][1]);
		for (size_t j = 0; j < count && j < NAMES_SHOWN; j++) {
			const json_t *name = json_array_get(names, j);

			buf_puts(out, j ? ", " : "");
			markdown_code(out, json_is_string(name) ? json_string_value(name) : "", 60);
		}
		if (count > NAMES_SHOWN)
			buf_printf(out, " and %zu more", count - NAMES_SHOWN);
		buf_puts(out, count ? ". " : "");
	}
}

static void add_row(struct buf *out, const json_t *verdict, const json_t *place)
{
	const char *phrase = verdict_phrase(json_text_at(verdict, "verdict")),
		   *url = json_text_at(place, "url");
	auto_free char *where = xasprintf("%s:%" PRId64, json_text_at(place, "path"),
					  json_number_at(place, "line"));

	buf_puts(out, url ? "| [" : "| ");
	markdown_code(out, where, 120);
	if (url)
		buf_printf(out, "](%s)", url);
	buf_printf(out, " | %.*s | ", (int)strcspn(phrase, ":"), phrase);
	add_tests(out, verdict);
	if (json_text_at(verdict, "reason.message"))
		markdown_inline(out, json_text_at(verdict, "reason.message"));
	buf_puts(out, " |\n");
}

/*
 * A suggestion that breaks something is no fault of the pull request's, so that is neutral and not
 * a failure. If nothing could be learned, someone must act.
 */
static const char *conclude(const json_t *run, struct buf *title)
{
	const json_t *verdicts = json_at(run, "verdicts"), *verdict, *step;
	size_t all = json_array_size(verdicts), good = 0, i;

	json_array_foreach(json_at(run, "steps"), i, step) {
		const char *ending = json_text_at(step, "ending"),
			   *code = json_text_at(step, "reason.code");

		if (streq(ending, "cancelled")) {
			buf_puts(title, "Cancelled");
			return "cancelled";
		}
		if (streq(ending, "lost") ||
		    (streq(ending, "not_started") && !streq(code, "skipped")))
			all = 0;
	}
	if (all == 0) {
		buf_puts(title, "The suggestions could not be tried");
		return "action_required";
	}
	json_array_foreach(verdicts, i, verdict)
		good += streq(json_text_at(verdict, "verdict"), "fixes") ||
			streq(json_text_at(verdict, "verdict"), "passes");
	buf_printf(title, "%zu of %zu suggestion%s work%s", good, all, all == 1 ? "" : "s",
		   all == 1 ? "s" : "");
	return good == all ? "success" : "neutral";
}

json_t *summary_of_verdicts(const json_t *run, const json_t *notice)
{
	auto_buf struct buf title = { 0 }, summary = { 0 };
	const char *conclusion = conclude(run, &title);
	const json_t *verdict;
	size_t i;

	if (streq(conclusion, "action_required") && json_text_at(run, "reason.message")) {
		markdown_inline(&summary, json_text_at(run, "reason.message"));
		buf_puts(&summary, "\n\n");
	}
	buf_puts(&summary, "| Suggestion | Verdict | Details |\n|---|---|---|\n");
	json_array_foreach(json_at(run, "verdicts"), i, verdict)
		add_row(&summary, verdict,
			json_object_get(json_at(notice, "suggestions"),
					json_text_at(verdict, "id")));
	summary_add_origin(&summary, json_text_at(run, "commit"), json_text_at(run, "id"),
			   json_text_at(run, "html_url"), notice);
	return summary_body(conclusion, &title, &summary, BUTTON_RERUN,
			    json_text_at(run, "html_url"));
}
