#include "verify/apply.h"

#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "job/label.h"
#include "verify/edit.h"
#include "verify/warnings.h"

/* These two must agree with apply.sh. */
#define WORK_DIR "/tmp/fix"
#define EXIT_REFUSED 3

extern const char apply_script[], locate_script[];

static const char *put(struct step *step, char *path, const char *text)
{
	struct step_file *file = append(step->files, step->file_count);

	file->path = path;
	buf_puts(&file->data, text);
	return path;
}

static void refuse(struct step *step, const struct error *why)
{
	auto_free char *refusal = xasprintf("%s %s", why->code, why->message);

	label_add(step, LABEL_REFUSAL, refusal);
	list_add(&step->argv, "false");
}

bool apply_fill_step(struct step *step, const struct fix *fix)
{
	auto_edit struct edit edit = { 0 };
	auto_list struct list warnings = { 0 };
	struct error why;

	if (edit_from_fix(fix, &edit, &why) < 0) {
		refuse(step, &why);
		return false;
	}
	list_add(&step->argv, "sh");
	list_add(&step->argv, put(step, xstrdup(WORK_DIR "/apply.sh"), apply_script));
	put(step, xstrdup(WORK_DIR "/locate.awk"), locate_script);
	for (size_t i = 0; i < edit.scripts.len; i++)
		list_add(&step->argv,
			 put(step, xasprintf(WORK_DIR "/%zu", i + 1), edit.scripts.items[i]));
	for (size_t i = 0; i < edit.paths.len; i++)
		buf_printf(&step->input, "%s\n", edit.paths.items[i]);
	warnings_for_paths(&edit.paths, &warnings);
	for (size_t i = 0; i < warnings.len; i++)
		label_add(step, LABEL_WARNING, warnings.items[i]);
	for (size_t i = 0; i < edit.removed.len; i++)
		label_add(step, LABEL_REMOVED, edit.removed.items[i]);
	return true;
}

void apply_list_paths(const struct step *step, struct list *paths)
{
	lines_split(paths, buf_text(&step->input));
}

/* Only a code and two numbers are taken from the step's output. */
static bool read_refusal(const struct step *step, const char *output, struct error *why)
{
	static const char *const messages[][2] = {
		{ "context_mismatch", "the lines of hunk %2$d are not in '%1$.200s'" },
		{ "ambiguous_hunk",
		  "hunk %2$d of '%1$.200s' is not where it says, and fits in several other places" },
		{ "out_of_range", "'%1$.200s' ends before the suggestion at line %2$d does" },
		{ "outdated",
		  "'%1$.200s' has changed at line %2$d since the suggestion was written" },
		{ "no_such_file", "there is no file '%1$.200s'" },
		{ "file_mismatch",
		  "'%1$.200s' is not as the fix expects: it exists, is missing, holds something else or lies behind a link" },
	};
	auto_list struct list paths = { 0 };

	apply_list_paths(step, &paths);
	for (size_t i = 0; i < COUNT(messages); i++) {
		int file, place;

		if (take_prefix(&output, messages[i][0]) && take_prefix(&output, " ") &&
		    (file = take_number(&output)) > 0 && (size_t)file <= paths.len &&
		    take_prefix(&output, " ") && (place = take_number(&output)) >= 0) {
			error_fill(why, messages[i][0], 0, messages[i][1], paths.items[file - 1],
				   place);
			return true;
		}
	}
	return false;
}

bool apply_was_refused(const struct step *step, const struct outcome *outcome, struct error *why)
{
	const char *refusal = label_of(step, LABEL_REFUSAL);
	const char *message = refusal ? strchr(refusal, ' ') : NULL;

	if (message) {
		auto_free char *code = xstrndup(refusal, (size_t)(message - refusal));

		error_fill(why, code, 0, "%s", message + 1);
		return true;
	}
	return outcome->ending == ENDING_EXITED && outcome->status == EXIT_REFUSED &&
	       read_refusal(step, buf_text(&outcome->streams[STREAM_STDOUT].head), why);
}
