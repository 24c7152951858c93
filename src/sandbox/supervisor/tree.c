#include "supervisor/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/walk.h"

static const char *const tree_parts[] = { TREE_WORKSPACE, TREE_HOME };

static bool tree_lasts(const struct trees *trees, const char *name)
{
	return trees->workspace >= 0 && streq(name, JOB_MAIN_TREE);
}

static int tree_parent(const struct trees *trees, const char *name)
{
	return tree_lasts(trees, name) ? trees->workspace : trees->scratch->fd;
}

int tree_make(const struct trees *trees, const char *name, struct error *err)
{
	for (size_t i = 0; i < COUNT(tree_parts); i++) {
		auto_free char *part = xasprintf("%s%s", name, tree_parts[i]);
		int made = mkdirat(tree_parent(trees, name), part, 0755);

		if (made == 0)
			made = fchownat(tree_parent(trees, name), part, trees->owner->uid,
					trees->owner->gid, AT_SYMLINK_NOFOLLOW);
		if (made < 0 && errno != EEXIST)
			return error_sys(err, "cannot make the directory '%s'", part);
	}
	return 0;
}

static bool tree_remove(const struct trees *trees, const char *name)
{
	bool removed = true;

	for (size_t i = 0; i < COUNT(tree_parts) && !tree_lasts(trees, name); i++) {
		auto_free char *part = xasprintf("%s%s", name, tree_parts[i]);

		removed &= walk_remove(trees->scratch->fd, part);
	}
	return removed;
}

void tree_invalidate(struct trees *trees, const char *name)
{
	struct error made_by_next_job;

	tree_remove(trees, name);
	if (tree_lasts(trees, name) && trees->expendable)
		walk_remove(trees->workspace, JOB_MAIN_TREE TREE_WORKSPACE);
	if (tree_lasts(trees, name) && walk_remove(trees->workspace, JOB_MAIN_TREE TREE_HOME))
		tree_make(trees, name, &made_by_next_job);
	list_add_once(&trees->invalid, name);
}

static void mark_valid(struct trees *trees, const char *name)
{
	struct list others = { 0 };

	for (size_t i = 0; i < trees->invalid.len; i++)
		if (!streq(trees->invalid.items[i], name))
			list_add(&others, trees->invalid.items[i]);
	list_release(&trees->invalid);
	trees->invalid = others;
}

static int fill_part(const struct trees *trees, struct copy *terms, int from, const char *from_name,
		     const char *part, struct error *err)
{
	auto_close int to = openat(trees->scratch->fd, part, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	mode_t saved;
	int result;

	if (to < 0 || stat(trees->scratch->parent, &terms->left_out) < 0)
		return error_sys(err, "cannot open '%s'", part);
	saved = umask(0);
	result = copy_directory(terms, from, from_name, to, err);
	umask(saved);
	return result;
}

static int fill_main_tree(struct trees *trees, struct copy terms, struct error *err)
{
	const char *seed = steal(trees->seed);
	auto_close int from = open(seed, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_free char *real = realpath(seed, NULL);

	if (from < 0)
		return error_sys(err, "cannot open '%s'", seed);
	if (streq(real, trees->scratch->parent))
		return error_set(err, ERR_BAD_DIR, "'%s' is the scratch directory itself", seed);
	terms.exposed = false; /* no command has been able to change the seed */
	if (fill_part(trees, &terms, from, ".", JOB_MAIN_TREE TREE_WORKSPACE, err) < 0)
		return error_wrap(err, "cannot copy '%s'", seed);
	return 0;
}

/*
 * Each job can overshoot the size limit a little, and a lasting tree keeps the excess. A tree that
 * is over the limit may still run a command, so that the user can remove something, but not once it
 * is twice the limit.
 */
static int check_lasting_tree(struct trees *trees, int64_t max, struct error *err)
{
	int64_t budget = 2 * max;

	if (!trees->measured && !walk_fits(trees->workspace, JOB_MAIN_TREE TREE_WORKSPACE, &budget))
		return error_set(
			err, ERR_TREE_TOO_LARGE,
			"the workspace is far over its limit; remove files from it, without a command");
	trees->measured = true;
	return 0;
}

/* Makes sure that the tree exists, with what it should have in it. */
static int tree_require(struct trees *trees, const char *name, struct copy terms, struct error *err)
{
	if (list_has(&trees->invalid, name))
		return error_set(err, ERR_TREE_LOST, "an earlier step left the tree '%s' unusable",
				 name);
	if (tree_lasts(trees, name) && check_lasting_tree(trees, terms.budget, err) < 0)
		return -1;
	if (tree_make(trees, name, err) < 0 ||
	    (trees->seed && streq(name, JOB_MAIN_TREE) && fill_main_tree(trees, terms, err) < 0)) {
		tree_invalidate(trees, name);
		return -1;
	}
	return 0;
}

static int tree_replace(struct trees *trees, const struct step *step, struct copy terms,
			struct error *err)
{
	const char *sources[] = { step->copy_of, step->home_of ? step->home_of : step->copy_of };

	if (tree_lasts(trees, step->tree))
		return error_set(err, ERR_BAD_JOB, "a workspace cannot be replaced by a copy");
	if (streq(step->tree, JOB_MAIN_TREE))
		trees->seed = NULL;
	if (tree_require(trees, sources[0], terms, err) < 0 ||
	    tree_require(trees, sources[1], terms, err) < 0)
		return -1;
	if (!tree_remove(trees, step->tree))
		return error_sys(err, "cannot remove the tree '%s'", step->tree);
	if (tree_make(trees, step->tree, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(tree_parts); i++) {
		auto_free char *from = xasprintf("%s%s", sources[i], tree_parts[i]);
		auto_free char *to = xasprintf("%s%s", step->tree, tree_parts[i]);

		if (fill_part(trees, &terms, tree_parent(trees, sources[i]), from, to, err) < 0)
			return error_wrap(err, "cannot copy the tree '%s'", sources[i]);
	}
	return 0;
}

int tree_prepare(struct trees *trees, const struct step *step, struct copy terms, struct error *err)
{
	if (!step->copy_of)
		return tree_require(trees, step->tree, terms, err);
	if (tree_replace(trees, step, terms, err) < 0) {
		tree_invalidate(trees, step->tree);
		return -1;
	}
	mark_valid(trees, step->tree);
	return 0;
}

static bool used_after(const struct job *job, size_t index, const char *name)
{
	while (++index < job->step_count)
		if (streq(job->steps[index].tree, name) || streq(job->steps[index].copy_of, name) ||
		    streq(job->steps[index].home_of, name))
			return true;
	return false;
}

/*
 * A tree that has been copied is never removed early. Later copies might reuse its inode numbers,
 * which git's index records, and git would then treat some copies as unchanged and others not.
 */
static bool is_unused(const struct job *job, size_t index, const char *name)
{
	for (size_t i = 0; i <= index; i++)
		if (streq(job->steps[i].copy_of, name))
			return false;
	return !used_after(job, index, name);
}

void tree_remove_unused(const struct trees *trees, const struct job *job, size_t index)
{
	const struct step *step = &job->steps[index];

	if (is_unused(job, index, step->tree))
		tree_remove(trees, step->tree);
	if (step->home_of && is_unused(job, index, step->home_of))
		tree_remove(trees, step->home_of);
}
