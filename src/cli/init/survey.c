/* The order of the kinds of project, and the choice among those that exclude one another. */
#include "init/survey.h"

#include "init/ci.h"
#include "init/files.h"

/* A project that has several of these offers several ways to build the same code. */
static const struct build_system {
	const char *file, *programs;
	void (*survey)(struct draft *draft);
} build_systems[] = {
	{ "CMakeLists.txt", "cmake ctest", survey_cmake },
	{ "meson.build", "meson", survey_meson },
	{ "configure.ac", "autoreconf configure", survey_autotools },
	{ "configure.in", "autoreconf configure", survey_autotools },
};

static const char *const unknown_manifests[] = {
	"build.gradle", "build.gradle.kts", "build.sbt",     "build.zig",    "composer.json",
	"deno.json",    "mix.exs",          "Package.swift", "MODULE.bazel",
};

static void survey_build_systems(struct draft *draft)
{
	const struct build_system *chosen = NULL, *end = build_systems + COUNT(build_systems);

	for (const struct build_system *each = build_systems; each < end; each++)
		if (files_has(draft, each->file) &&
		    (!chosen || (ci_runs(draft, each->programs, NULL) &&
				 !ci_runs(draft, chosen->programs, NULL))))
			chosen = each;
	if (!chosen)
		return;
	chosen->survey(draft);
	for (const struct build_system *each = build_systems; each < end; each++)
		if (each->survey != chosen->survey && files_has(draft, each->file))
			draft_note(draft, "The tasks build with %s, and not with %s.", chosen->file,
				   each->file);
}

void draft_survey(struct draft *draft)
{
	files_list(draft);
	ci_read(draft);
	survey_node(draft);
	survey_python(draft);
	survey_cargo(draft);
	survey_go(draft);
	survey_maven(draft);
	survey_build_systems(draft);
	survey_ruby(draft);
	/* Beside any of those, a makefile is only a shorter way to run it. */
	if (!draft->kinds.len)
		survey_make(draft);
	for (size_t i = 0; i < COUNT(unknown_manifests); i++)
		if (files_has(draft, unknown_manifests[i]))
			draft_note(draft, "There are no tasks for %s; add any that it needs.",
				   unknown_manifests[i]);
	if (draft->builds && draft->install.len)
		draft_note(
			draft,
			"`install` may build the code, so it has no `paths` and runs for every fix: %s.",
			draft->builds);
	if (files_has(draft, ".gitmodules"))
		draft_note(draft,
			   "If a task needs the submodules, add `checkout: {submodules: true}`.");
}
