#include "runner/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "launch/namespace.h"
#include "supervisor/walk.h"
#include "wire/event.h"
#include "wire/hosts.h"

#define COMMIT_DIGITS 40
#define MAX_REPO_ID 64
#define LOCK_RETRY_MS 10
#define REMOVING_SUFFIX ".doomed" /* ends the name of a mirror that is being removed */

#define FETCH_TIMEOUT (30 * MINUTE)
#define FETCH_PROCESSES 256

/* This is small enough for all of git's output to fit in an error's message. */
#define FETCH_MAX_OUTPUT 800

extern const char mirror_fetch_script[];

bool mirror_parse_url(const char *url, char **origin, char **host)
{
	const char *secure = after_prefix(url, "https://");
	const char *rest = secure ? secure : after_prefix(url, "http://");
	size_t len = rest ? strcspn(rest, "/") : 0;
	auto_free char *authority = xstrndup(rest ? rest : "", len);
	struct host parsed;

	if (!host_parse(authority, &parsed))
		return false;
	*origin = xasprintf("%.*s/", (int)(rest + len - url), url);
	*host = parsed.port ? xstrdup(authority) : xasprintf("%s:%d", authority, secure ? 443 : 80);
	return true;
}

/*
 * A shallow fetch truncates the history of every other commit that passes through its boundary. So
 * jobs that need no history share one shallow mirror, and all others share a full one.
 */
static bool wants_no_history(const struct job *job)
{
	return job->depth == 1;
}

static char *mirror_path(const char *state_dir, const char *repo_id, const struct job *job)
{
	struct buf path = { 0 };

	buf_printf(&path, "%s/mirrors/", state_dir);
	for (const char *at = repo_id; *at; at++)
		buf_printf(&path, strchr(ALPHANUMERIC "-_", *at) ? "%c" : "%%%02x",
			   (unsigned char)*at);
	buf_puts(&path, wants_no_history(job) ? ".shallow.git" : ".git");
	return buf_steal(&path);
}

/* Waits up to `ms` for `fd`, which may be -1, to be readable. Fails if the client cancels. */
static int await_readable(int fd, int ms, int connection, struct error *err)
{
	struct pollfd watched[] = { { connection, POLLRDHUP, 0 }, { fd, POLLIN, 0 } };

	poll(watched, COUNT(watched), ms);
	if (watched[0].revents)
		return error_set(err, ERR_CANCELLED, "the job was cancelled");
	return 0;
}

static bool is_still_at(int fd, int parent, const char *name)
{
	struct stat opened, named;

	return fstat(fd, &opened) == 0 && fstatat(parent, name, &named, 0) == 0 &&
	       opened.st_ino == named.st_ino;
}

/* Makes the mirror's directory, which sandboxes of any uid may read, and returns it locked. */
static int lock_directory(const char *path, int connection, struct error *err)
{
	auto_free char *parent = xstrndup(path, (size_t)(strrchr(path, '/') - path));
	auto_close int fd = -1;

	if (make_directories(parent, 0700, err) < 0 || make_directories(path, 0755, err) < 0)
		return -1;
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_sys(err, "cannot open '%s'", path);
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return error_sys(err, "cannot lock '%s'", path);
		if (await_readable(-1, LOCK_RETRY_MS, connection, err) < 0)
			return -1;
	}
	return steal_fd(&fd);
}

/*
 * A mirror has two locks, which do not affect each other. A process that changes it holds flock().
 * A process that reads it holds a record lock, which it takes while holding flock().
 */
static int lock_mirror(const char *path, int connection, struct error *err)
{
	auto_close int fd = -1;

	do {
		close_fd(&fd);
		if ((fd = lock_directory(path, connection, err)) < 0)
			return -1;
	} while (!is_still_at(fd, AT_FDCWD, path));
	if (fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }) < 0)
		return error_sys(err, "cannot lock '%s'", path);
	return steal_fd(&fd);
}

static int plan_fetch(const struct order *order, const struct job *job, struct buf *text,
		      struct error *err)
{
	auto_free char *origin = NULL, *host = NULL;
	auto_job struct job fetch = { .id = xstrdup("fetch"),
				      .timeout_ms = MIN(job->timeout_ms, FETCH_TIMEOUT),
				      .max_output_bytes = 2 * FETCH_MAX_OUTPUT,
				      .max_tree_bytes = job->max_tree_bytes };
	struct step *step = job_add_step(&fetch, "fetch", JOB_MAIN_TREE);

	if (!mirror_parse_url(order->repo_url, &origin, &host))
		return error_set(err, ERR_BAD_JOB,
				 "a repository's URL must be http or https, with no user in it");
	step->setup = true;
	step->timeout_ms = fetch.timeout_ms;
	step->processes = FETCH_PROCESSES;
	step->max_output_bytes = FETCH_MAX_OUTPUT;
	list_add(&fetch.private_hosts, host);
	list_add(&step->allow_hosts, host);
	/* GitHub keeps large files on other hosts, which only its answer names. */
	if (job->lfs)
		list_add(&step->allow_hosts, "*");
	list_split(&step->argv, "sh -c", " ");
	list_add(&step->argv, mirror_fetch_script);
	list_add(&step->argv, "fetch");
	list_add(&step->argv, origin);
	list_add(&step->argv, order->repo_url);
	list_add(&step->argv, job->commit);
	list_add(&step->argv, wants_no_history(job) ? "1" : "");
	list_add(&step->argv, job->lfs ? "lfs" : "");
	buf_puts(&step->input, order->repo_token ? order->repo_token : "");
	job_encode(&fetch, text);
	buf_wipe(&step->input);
	return 0;
}

struct fetch_result {
	bool passed;
	bool ended;
	struct buf output;
	struct error refusal; /* why there was no sandbox to fetch in, if it has a code */
};

static void record_fetch_event(struct fetch_result *result, const struct event *event)
{
	if (event->kind == EVENT_OUTPUT || event->kind == EVENT_STEP_ENDED)
		buf_add(&result->output, event->data, event->len);
	if (event->kind == EVENT_STEP_ENDED)
		result->passed = event->ending == ENDING_EXITED && event->status == 0;
	if (event->kind == EVENT_JOB_ENDED && event->number == 1)
		error_fill(&result->refusal, code_from_text(event->code), 0, "%.*s",
			   (int)event->len, event->data);
	result->ended = event->kind == EVENT_JOB_ENDED;
}

static int read_fetch_events(int fd, int connection, struct fetch_result *result, struct error *err)
{
	auto_with(event_reader_release) struct event_reader reader = { 0 };

	while (!result->ended) {
		char data[4096];
		struct event event;
		ssize_t len;
		int more;

		if (await_readable(fd, -1, connection, err) < 0)
			return -1;
		len = read(fd, data, sizeof(data));
		if (len <= 0)
			return error_set(err, ERR_FETCH_FAILED,
					 "the sandbox for the fetch was killed");
		event_reader_add(&reader, data, (size_t)len);
		while ((more = event_reader_next(&reader, &event, err)) > 0)
			record_fetch_event(result, &event);
		if (more < 0)
			return -1;
	}
	return 0;
}

static int check_fetch(struct fetch_result *result, const char *commit, struct error *err)
{
	struct buf *output = &result->output;

	if (result->passed)
		return 0;
	if (result->refusal.code[0])
		return error_set(err, code_from_text(result->refusal.code), "%s",
				 result->refusal.message);
	while (output->len && output->data[output->len - 1] == '\n')
		buf_resize(output, output->len - 1);
	return error_set(err, ERR_FETCH_FAILED, "cannot fetch %s: %s", commit, buf_text(output));
}

static int run_fetch(const struct sandbox_options *options, const char *mirror,
		     const struct buf *text, int connection, struct fetch_result *result,
		     struct error *err)
{
	auto_sandbox struct sandbox sandbox = { 0 };

	if (namespace_start_with(options, (const char *[]){ "--mirror", mirror, NULL }, &sandbox,
				 err) < 0 ||
	    write_all(sandbox.fd, text->data, text->len, err) < 0)
		return -1;
	if (read_fetch_events(sandbox.fd, connection, result, err) == 0)
		return 0;
	/* git must be gone before the lock is. */
	close_fd(&sandbox.fd);
	sandbox_wait(&sandbox);
	return -1;
}

int mirror_fetch(const struct sandbox_options *options, const struct order *order,
		 const struct job *job, int connection, struct mirror *mirror, struct error *err)
{
	auto_with(buf_wipe) struct buf text = { 0 };
	struct fetch_result result = { 0 };
	auto_free char *path = NULL;
	auto_close int lock = -1;
	bool failed;

	if (strlen(job->commit) != COMMIT_DIGITS || !made_of(job->commit, HEX_DIGITS))
		return error_set(err, ERR_BAD_JOB, "a commit must be 40 hexadecimal digits");
	if (!order->repo_id || !order->repo_id[0] || strlen(order->repo_id) > MAX_REPO_ID)
		return error_set(err, ERR_BAD_JOB, "a repository needs an id of 1 to %d bytes",
				 MAX_REPO_ID);
	path = mirror_path(options->state_dir, order->repo_id, job);
	if (plan_fetch(order, job, &text, err) < 0 ||
	    (lock = lock_mirror(path, connection, err)) < 0)
		return -1;
	failed = run_fetch(options, path, &text, connection, &result, err) < 0 ||
		 check_fetch(&result, job->commit, err) < 0;
	buf_release(&result.output);
	if (failed)
		return -1;
	flock(lock, LOCK_UN);
	*mirror = (struct mirror){ steal(path), steal_fd(&lock) };
	return 0;
}

void mirror_release(struct mirror *mirror)
{
	if (mirror->path)
		close_fd(&mirror->fd);
	free_pointer(&mirror->path);
}

/*
 * git writes HEAD once, so that gives the mirror's age. If the first fetch failed there is no HEAD,
 * and the directory's own time is used.
 */
static bool is_older(int fd, int64_t cutoff)
{
	struct stat status;

	return (fstatat(fd, "HEAD", &status, AT_SYMLINK_NOFOLLOW) == 0 ||
		fstat(fd, &status) == 0) &&
	       status.st_mtime * SECOND < cutoff;
}

static bool take_if_unused(int fd)
{
	struct flock reader = { .l_type = F_WRLCK };

	return flock(fd, LOCK_EX | LOCK_NB) == 0 && fcntl(fd, F_OFD_GETLK, &reader) == 0 &&
	       reader.l_type == F_UNLCK;
}

/* The mirror is renamed first, so that no job can find it partly removed. */
static void prune(int parent, const char *name, int64_t cutoff)
{
	auto_close int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	bool is_leftover = ends_with(name, REMOVING_SUFFIX);
	auto_free char *renamed = xasprintf("%s%s", name, is_leftover ? "" : REMOVING_SUFFIX);

	if (fd < 0 || !(is_leftover || is_older(fd, cutoff)) || !take_if_unused(fd) ||
	    !is_still_at(fd, parent, name))
		return;
	if (renameat(parent, name, parent, renamed) == 0 && walk_remove(parent, renamed))
		log_info("mirror removed", "mirror", name);
	else
		log_warning("cannot remove a mirror", "mirror", name);
}

void mirrors_prune(const struct sandbox_options *options, int64_t cutoff)
{
	auto_free char *path = xasprintf("%s/mirrors", options->state_dir);
	auto_dir DIR *dir = opendir(path);
	const struct dirent *entry;

	while (dir && (entry = walk_next(dir)))
		prune(dirfd(dir), entry->d_name, cutoff);
}
