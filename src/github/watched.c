#include "github/watched.h"

#include <openssl/crypto.h>
#include <time.h>

#include "base/log.h"
#include "config/config.h"

int watched_open(struct watched *file, const char *setting, const char *path, struct error *err)
{
	*file = (struct watched){ setting, path, PTHREAD_MUTEX_INITIALIZER };
	return config_read_secret(setting, path, &file->text, err);
}

/* Times have coarse ticks, so a file changed within this many seconds could change again unseen. */
#define SETTLING 2

static bool is_as_read(const struct watched *file, const struct stat *status)
{
	return status->st_dev == file->settled.st_dev && status->st_ino == file->settled.st_ino &&
	       status->st_ctime == file->settled.st_ctime;
}

bool watched_refresh(struct watched *file)
{
	auto_with(buf_wipe) struct buf text = { 0 };
	bool was_unreadable = file->unreadable;
	time_t now = time(NULL);
	struct stat status = { 0 };
	struct error err;

	/* A pipe can be read only once. */
	if (stat(file->path, &status) == 0 &&
	    (!S_ISREG(status.st_mode) || is_as_read(file, &status)))
		return false;
	file->unreadable = config_read_secret(file->setting, file->path, &text, &err) < 0;
	file->settled =
		!file->unreadable && status.st_ctime < now - SETTLING ? status : (struct stat){ 0 };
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

void watched_release(struct watched *file)
{
	buf_wipe(&file->text);
}
