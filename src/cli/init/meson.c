#include "init/files.h"
#include "init/survey.h"

void survey_meson(struct draft *draft)
{
	bool downloads = files_search(draft, "subprojects/*.wrap", NULL);
	const char *build;

	draft_begin(draft, "meson", downloads ? "subprojects" : "");
	list_split(&draft->project.apt, "meson ninja-build", " ");
	if (downloads)
		list_add(&draft->install, "meson subprojects download");
	build = draft_task(draft, "build", NULL,
			   "meson setup " BUILD_DIR "\nmeson compile -C " BUILD_DIR)
			->name;
	if (!files_search(draft, "meson.build", "^[ \t]*test *\\(")) {
		draft_note(draft, "No task runs tests, as no meson.build defines one.");
		return;
	}
	/* Meson's JUnit file shows some failures, such as a timeout, as passes. */
	list_add(&draft_task(draft, "test", build, "meson test -C " BUILD_DIR " --print-errorlogs")
			  ->reports,
		 BUILD_DIR "/meson-logs/testlog.json");
}
