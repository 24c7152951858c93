#include "init/files.h"
#include "init/survey.h"

#define CONFIGURE "cmake -S . -B " BUILD_DIR
#define SOURCES "CMakeLists.txt *.cmake"

void survey_cmake(struct draft *draft)
{
	bool downloads = files_search(draft, SOURCES, "FetchContent|CPMAddPackage");
	const char *build;

	/* The build configures again, so what the install generated is never stale. */
	draft_begin(draft, "cmake", downloads ? "**/CMakeLists.txt **/*.cmake **/*.patch" : "");
	if (downloads)
		list_add(&draft->install, CONFIGURE);
	build = draft_task(draft, "build", NULL,
			   CONFIGURE "%s\ncmake --build " BUILD_DIR " --parallel \"$(nproc)\"",
			   downloads ? " -DFETCHCONTENT_UPDATES_DISCONNECTED=ON" : "")
			->name;
	if (!files_finds(draft, "CMakeLists.txt",
			 "enable_testing|ENABLE_TESTING|\\( *CTest *\\)")) {
		draft_note(draft, "No task runs tests, as CMakeLists.txt does not enable testing.");
		return;
	}
	list_add(&draft_task(draft, "test", build,
			     "ctest --test-dir " BUILD_DIR
			     " --output-on-failure --no-tests=error --output-junit junit.xml")
			  ->reports,
		 BUILD_DIR "/junit.xml");
}
