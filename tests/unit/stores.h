/* Stores for tests: in memory, or under tests/with-postgres.js in a new schema of its server. */
#pragma once

#include "unit.h"

#include "base/id.h"
#include "store/store.h"

static inline void close_store(struct db **db)
{
	db_free(*db);
}

#define auto_store auto_with(close_store)

/* The URL of a new schema, which the caller frees; or NULL if there is no server. */
static inline char *new_store_url(void)
{
	const char *server = getenv("RANPROOF_TEST_POSTGRES");
	auto_free char *name = id_new("test_"), *sql = xasprintf("CREATE SCHEMA %s", name);
	auto_store struct db *db = NULL;
	struct error err;

	if (!server)
		return NULL;
	assert_ok(db_connect(server, &db, &err));
	assert_ok(db_script(db, sql, &err));
	return xasprintf("%s&options=-csearch_path%%3D%s", server, name);
}

static inline struct db *store_at(const char *url)
{
	struct db *db = NULL;
	struct error err;

	assert_ok(url ? store_connect(url, &db, &err) : store_open(NULL, &db, &err));
	return db;
}

static inline struct db *new_store(void)
{
	auto_free char *url = new_store_url();

	return store_at(url);
}
