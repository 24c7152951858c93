/* `ranproof migrate`, which moves the store from `data_dir` to `database_url`. */
#include <inttypes.h>

#include "base/io.h"
#include "cli/printer.h"
#include "operator/commands.h"
#include "store/store.h"
#include "store/transfer.h"

int migrate_command(int argc, char **argv, struct error *err)
{
	auto_free char *file = NULL, *path = NULL, *retired = NULL;
	const struct flag flags[] = { { "config", FLAG_TEXT, &file }, { NULL } };
	auto_config struct config config = { 0 };
	auto_close int claim = -1;
	int64_t rows;

	if (flags_parse(argc, argv, flags, NULL, err) < 0 || config_load(file, &config, err) < 0)
		return -1;
	if (!config.database_url)
		return error_set(err, ERR_NOT_CONFIGURED,
				 "there is nowhere to move the store; set 'database_url'");
	path = store_path(config.data_dir);
	retired = xasprintf("%s.migrated", path);
	if (store_become_owner(config.data_dir, err) < 0 ||
	    store_claim(config.data_dir, &claim, err) < 0 ||
	    store_transfer(config.data_dir, config.database_url, retired, &rows, err) < 0)
		return error_wrap(err, "cannot move the store");
	print_note("moved and checked %" PRId64 " rows; the old store is now '%s'", rows, retired);
	return 0;
}
