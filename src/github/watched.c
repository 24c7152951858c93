#include "github/watched.h"

#include <openssl/crypto.h>
#include <sys/stat.h>

#include "base/log.h"
#include "config/config.h"

int watched_open(struct watched *file, const char *setting, const char *path, struct error *err)
{
	*file = (struct watched){ setting, path, PTHREAD_MUTEX_INITIALIZER };
	return config_read_secret(setting, path, &file->text, err);
}

bool watched_refresh(struct watched *file)
{
	auto_with(buf_wipe) struct buf text = { 0 };
	bool was_unreadable = file->unreadable;
	struct stat status;
	struct error err;

	/* A pipe can be read only once. */
	if (stat(file->path, &status) == 0 && !S_ISREG(status.st_mode))
		return false;
	file->unreadable = config_read_secret(file->setting, file->path, &text, &err) < 0;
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
