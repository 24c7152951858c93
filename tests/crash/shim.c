/*
 * Preloaded into the service, so that the shipped program needs no hook for the walk. It tells the
 * walk of each commit, before and after, and waits for leave to go on. It also lets the walk time a
 * request out at once. CRASH_DIR is where the two meet; trial.js is the other side.
 */
#include <curl/curl.h>
#include <dlfcn.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static int (*real_step)(sqlite3_stmt *);
static CURLcode (*real_perform)(CURL *);

/* The beginnings of the statements that this thread has written with since its last commit. */
static _Thread_local char written[4096];
static _Thread_local bool committing;

__attribute__((constructor)) static void find_originals(void)
{
	*(void **)&real_step = dlsym(RTLD_NEXT, "sqlite3_step");
	*(void **)&real_perform = dlsym(RTLD_NEXT, "curl_easy_perform");
}

/* Returns whether the walk lets it be. */
static bool ask(const char *moment)
{
	struct sockaddr_un address = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	char answer = 'y';

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/commits", getenv("CRASH_DIR"));
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    dprintf(fd, "%s %s\n", moment, written) < 0 || read(fd, &answer, 1) < 0)
		abort();
	close(fd);
	return answer == 'y';
}

/* To return other than 0 is to turn the commit into a rollback and an error. */
static int before_commit(void *unused)
{
	(void)unused;
	if (!written[0])
		return 0;
	committing = ask("before");
	return !committing;
}

EXPORTED int sqlite3_step(sqlite3_stmt *statement)
{
	sqlite3 *db = sqlite3_db_handle(statement);
	size_t len = strlen(written);
	int status;

	sqlite3_commit_hook(db, before_commit, NULL);
	if (!sqlite3_stmt_readonly(statement))
		snprintf(written + len, sizeof(written) - len, "%.32s;", sqlite3_sql(statement));
	status = real_step(statement);
	if (committing)
		ask("after");
	committing = false;
	if (sqlite3_txn_state(db, NULL) != SQLITE_TXN_WRITE)
		written[0] = '\0';
	return status;
}

/* The walk gives up on a request by making a file that is named after its port. */
static int has_timed_out(void *curl, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
			 curl_off_t sent)
{
	char path[PATH_MAX];
	long port = 0;

	(void)to_get, (void)got, (void)to_send, (void)sent;
	curl_easy_getinfo(curl, CURLINFO_LOCAL_PORT, &port);
	snprintf(path, sizeof(path), "%s/%ld", getenv("CRASH_DIR"), port);
	return unlink(path) == 0;
}

EXPORTED CURLcode curl_easy_perform(CURL *curl)
{
	CURLcode code;

	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, has_timed_out);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, curl);
	code = real_perform(curl);
	return code == CURLE_ABORTED_BY_CALLBACK ? CURLE_OPERATION_TIMEDOUT : code;
}
