#include "github/secret_file.h"

#include <openssl/crypto.h>
#include <time.h>

#include "base/log.h"
#include "config/config.h"

int secret_file_open(struct secret_file *file, const char *setting, const char *path,
		     struct error *err)
{
	*file = (struct secret_file){ setting, path, PTHREAD_MUTEX_INITIALIZER };
	return config_read_secret(setting, path, &file->text, err);
}

/* Times have coarse ticks, so a file changed within this many seconds could change again unseen. */
#define STABLE_SECONDS 2

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* A link can be pointed at another file between the stat and the read, so this stats again. */
static bool is_stable(const char *path, const struct stat *before, time_t looked)
{
	struct stat after;

	return before->st_ctime < looked - STABLE_SECONDS && stat(path, &after) == 0 &&
	       is_same(before, &after);
}

bool secret_file_refresh(struct secret_file *file)
{
	auto_with(buf_wipe) struct buf text = { 0 };
	bool was_unreadable = file->unreadable;
	time_t now = time(NULL);
	struct stat status = { 0 };
	struct error err;

	/* A pipe can be read only once. */
	if (stat(file->path, &status) == 0 &&
	    (!S_ISREG(status.st_mode) || is_same(&file->last_stat, &status)))
		return false;
	file->unreadable = config_read_secret(file->setting, file->path, &text, &err) < 0;
	file->last_stat = (struct stat){ 0 };
	if (!file->unreadable && is_stable(file->path, &status, now))
		file->last_stat = status;
	if (file->unreadable && !was_unreadable)
		log_warning(err.message, "using", "what it held before");
	if (file->unreadable || (text.len == file->text.len &&
				 CRYPTO_memcmp(text.data, file->text.data, text.len) == 0))
		return false;
	buf_wipe(&file->text);
	buf_add(&file->text, text.data, text.len);
	log_info("a secret has changed", "setting", file->setting);
	return true;
}

void secret_file_release(struct secret_file *file)
{
	buf_wipe(&file->text);
}
