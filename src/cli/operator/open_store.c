#include "operator/open_store.h"

#include "stack/stack.h"
#include "store/store.h"

void close_store(struct db **db)
{
	db_free(*db);
}

int open_store(const char *file, struct db **db, struct error *err)
{
	auto_config struct config config = { 0 };

	if (config_load(file, &config, err) < 0 || store_become_owner(config.data_dir, err) < 0)
		return -1;
	return open_configured_store(&config, db, err);
}
