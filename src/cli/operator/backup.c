/*
 * `ranproof backup` and `ranproof restore`. A backup is a snapshot of the store, followed by a
 * seal: a line with its SHA-256. SQLite can tell that its trees are broken, but not that a stored
 * exit code has changed.
 */
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/id.h"
#include "base/io.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/printer.h"
#include "digest/sha256.h"
#include "operator/commands.h"
#include "operator/open_store.h"
#include "stack/stack.h"
#include "store/nodes.h"
#include "store/snapshot.h"
#include "store/store.h"

#define SEAL_PREFIX "\nranproof-backup 1 "
#define SEAL_SIZE (sizeof(SEAL_PREFIX) + 64) /* with the newline at its end */
#define STAGE "restoring"

/* `words` are the command's arguments, which must be just the backup's file. */
static int load_sqlite_config(const char *command, const struct list *words,
			      const char *config_file, struct config *config, struct error *err)
{
	if (words->len != 1)
		return error_set(err, ERR_USAGE, "expected `ranproof %s FILE`; see --help",
				 command);
	if (config_load(config_file, config, err) < 0)
		return -1;
	if (config->database_url)
		return error_set(
			err, ERR_NOT_CONFIGURED,
			"the store is in PostgreSQL ('database_url'); use pg_dump and pg_restore, and then `ranproof restore --in-place`, as docs/guides/replicas.md shows");
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status, (void)type, (void)position;
	return remove(path);
}

/* Removes a file, or a directory with all that is in it. It follows no link. */
static void remove_tree(const char *path)
{
	nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* Removes the file or directory, if it is still there. */
static void discard(char **path)
{
	if (*path)
		remove_tree(*path);
	free_pointer(path);
}

static int create_private(const char *path, struct error *err)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? error_sys(err, "cannot create '%s'", path) : fd;
}

static int copy_stream(int from, int to, struct error *err)
{
	char block[65536];
	ssize_t len;

	while ((len = read(from, block, sizeof(block))) > 0)
		if (write_all(to, block, (size_t)len, err) < 0)
			return -1;
	return len < 0 ? error_sys(err, "cannot read") : 0;
}

/* Gives a whole file its real name, durably. */
static int rename_durably(const char *draft, const char *path, struct error *err)
{
	auto_free char *copy = xstrdup(path);
	auto_close int file = open(draft, O_RDONLY | O_CLOEXEC);
	auto_close int dir = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (file < 0 || fsync(file) < 0 || rename(draft, path) < 0 || (dir >= 0 && fsync(dir) < 0))
		return error_sys(err, "cannot write '%s'", path);
	return 0;
}

static int seal_of(int fd, int64_t size, char **seal, struct error *err)
{
	auto_free char *digest = NULL;

	if (sha256_of_file(fd, size, &digest, err) < 0)
		return -1;
	*seal = xasprintf(SEAL_PREFIX "%s\n", digest);
	return 0;
}

static int write_backup(const char *data_dir, const char *path, int fd, struct error *err)
{
	auto_free char *seal = NULL;

	if (snapshot_take(data_dir, path, err) < 0 ||
	    seal_of(fd, lseek(fd, 0, SEEK_END), &seal, err) < 0)
		return -1;
	return write_all(fd, seal, SEAL_SIZE, err);
}

int backup_command(int argc, char **argv, struct error *err)
{
	auto_config struct config config = { 0 };
	auto_free char *config_file = NULL, *unique = random_hex(4);
	const struct flag flags[] = { { "config", FLAG_TEXT, &config_file }, { NULL } };
	auto_list struct list words = { 0 };
	const char *file;
	auto_with(discard) char *draft = NULL;
	auto_close int fd = -1;
	bool piped;

	if (flags_parse(argc, argv, flags, &words, err) < 0 ||
	    load_sqlite_config(argv[0], &words, config_file, &config, err) < 0)
		return -1;
	file = words.items[0];
	piped = streq(file, "-");
	if (piped && isatty(STDOUT_FILENO))
		return error_set(err, ERR_USAGE,
				 "a backup is not text; name a file, or use a pipe");
	if (!piped && access(file, F_OK) == 0)
		return error_set(err, ERR_USAGE, "'%s' exists already; choose another name", file);
	if (piped && store_become_owner(config.data_dir, err) < 0)
		return -1;
	draft = piped ? xasprintf("%s/backup.%s.part", config.data_dir, unique)
		      : xasprintf("%s.%s.part", file, unique);
	if ((fd = create_private(draft, err)) < 0 ||
	    write_backup(config.data_dir, draft, fd, err) < 0)
		return -1;
	if (piped) {
		discard(&draft); /* now, since SIGPIPE may end us during the copy */
		lseek(fd, 0, SEEK_SET);
		return copy_stream(fd, STDOUT_FILENO, err);
	}
	if (rename_durably(draft, file, err) < 0)
		return -1;
	print_note("wrote %s to '%s'; the configured keys and workspaces' files are not in it",
		   size_text(lseek(fd, 0, SEEK_END)).text, file);
	return 0;
}

static void close_dir(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

static int check_empty(const char *path, struct error *err)
{
	static const char *const harmless[] = { ".", "..", STORE_LOCK, STAGE, "lost+found" };
	auto_with(close_dir) DIR *dir = opendir(path);
	const struct dirent *entry;

	if (!dir)
		return error_sys(err, "cannot read '%s'", path);
	while ((entry = readdir(dir)))
		if (name_index(entry->d_name, harmless, COUNT(harmless)) < 0)
			return error_set(
				err, ERR_NOT_EMPTY,
				"'%s' is not empty: it holds '%s'; move it aside, or choose another 'data_dir'",
				path, entry->d_name);
	return 0;
}

static int unseal(int fd, struct error *err)
{
	int64_t size = lseek(fd, 0, SEEK_END) - (int64_t)SEAL_SIZE;
	char found[SEAL_SIZE + 1] = { 0 };
	auto_free char *seal = NULL;

	if (size <= 0 || pread(fd, found, SEAL_SIZE, size) < 0 || !after_prefix(found, SEAL_PREFIX))
		return error_set(
			err, ERR_BAD_BACKUP,
			"it is cut short, or is not from `ranproof backup`; decompress it if need be, or use another");
	if (seal_of(fd, size, &seal, err) < 0)
		return -1;
	if (!streq(seal, found))
		return error_set(err, ERR_BAD_BACKUP,
				 "it is damaged: its checksum does not match; use another");
	return ftruncate(fd, size) < 0 ? error_sys(err, "cannot remove its checksum") : 0;
}

static int unpack(int backup, const char *path, struct error *err)
{
	auto_close int fd = create_private(path, err);

	return fd < 0 || copy_stream(backup, fd, err) < 0 ? -1 : unseal(fd, err);
}

static int restore_store(int backup, const char *data_dir, int64_t *unfinished, struct error *err)
{
	auto_free char *store = store_path(data_dir), *draft = NULL;
	auto_close int claim = -1;
	auto_with(discard) char *stage = NULL;

	if (store_become_owner(data_dir, err) < 0 || store_claim(data_dir, &claim, err) < 0 ||
	    check_empty(data_dir, err) < 0)
		return -1;
	stage = xasprintf("%s/" STAGE, data_dir);
	draft = store_path(stage);
	remove_tree(stage); /* in case an earlier restore was killed */
	if (make_directories(stage, 0700, err) < 0 || unpack(backup, draft, err) < 0 ||
	    snapshot_prepare(stage, unfinished, err) < 0)
		return -1;
	return rename_durably(draft, store, err);
}

static int restore_from_file(const char *file, const char *data_dir, int64_t *unfinished,
			     struct error *err)
{
	auto_close int backup =
		streq(file, "-") ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC);

	if (backup < 0)
		return error_sys(err, "cannot open '%s'", file);
	if (restore_store(backup, data_dir, unfinished, err) < 0)
		return error_wrap(err, "cannot restore '%s'", file);
	print_note("restored into '%s'", data_dir);
	return 0;
}

/*
 * For a store that other tools have restored. On a store in use, it would end runs that are sound.
 */
static int restore_in_place(const struct config *config, int64_t *unfinished, struct error *err)
{
	auto_free char *path = store_path(config->data_dir);
	auto_close int claim = -1;
	auto_store struct db *db = NULL;
	int64_t serving = 0;

	if (!config->database_url && access(path, F_OK) < 0)
		return error_sys(err, "cannot open '%s'", path);
	if (store_become_owner(config->data_dir, err) < 0 ||
	    (!config->database_url && store_claim(config->data_dir, &claim, err) < 0) ||
	    open_configured_store(config, &db, err) < 0 ||
	    (config->database_url && nodes_count(db, &serving, err) < 0))
		return -1;
	if (serving)
		return error_set(
			err, ERR_STORE_BUSY,
			"a ranproof is serving from the database; stop every replica first");
	if (snapshot_mark_restored(db, unfinished, err) < 0)
		return -1;
	print_note("the store is marked as restored, and can be served from");
	return 0;
}

int restore_command(int argc, char **argv, struct error *err)
{
	auto_config struct config config = { 0 };
	auto_free char *config_file = NULL;
	auto_list struct list words = { 0 };
	bool in_place = false;
	const struct flag flags[] = { { "in-place", FLAG_SWITCH, &in_place },
				      { "config", FLAG_TEXT, &config_file },
				      { NULL } };
	int64_t unfinished = 0;

	if (flags_parse(argc, argv, flags, &words, err) < 0)
		return -1;
	if (in_place && words.len)
		return error_set(err, ERR_USAGE, "give either FILE or --in-place, not both");
	if (in_place) {
		if (config_load(config_file, &config, err) < 0 ||
		    restore_in_place(&config, &unfinished, err) < 0)
			return -1;
	} else if (load_sqlite_config(argv[0], &words, config_file, &config, err) < 0 ||
		   restore_from_file(words.items[0], config.data_dir, &unfinished, err) < 0) {
		return -1;
	}
	if (unfinished)
		print_note("%" PRId64 " unfinished %s will end as lost, and not start again",
			   unfinished, unfinished == 1 ? "run" : "runs");
	print_note(
		"a token that was revoked after the backup works again; see `ranproof token list`");
	return 0;
}
