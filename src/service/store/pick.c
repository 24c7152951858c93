#include "store/pick.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "store/db.h"

static char *as_array(const char *paths)
{
	auto_list struct list each = { 0 };
	auto_free char *joined = NULL;

	list_split(&each, paths, " ");
	joined = list_join(&each, "\",\"");
	return xasprintf("[\"%s\"]", joined);
}

static pthread_key_t parser_key;

static void free_parser(void *db)
{
	db_free(db);
}

static void make_parser_key(void)
{
	if (pthread_key_create(&parser_key, free_parser) != 0)
		abort();
}

/* Each thread has a database in memory, so that it waits neither for the disk nor for another. */
static int own_parser(struct db **db, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_parser_key);
	if ((*db = pthread_getspecific(parser_key)))
		return 0;
	if (db_open(NULL, db, err) < 0)
		return -1;
	if (pthread_setspecific(parser_key, *db) != 0)
		abort();
	return 0;
}

int pick_from_json(const char *document, const char *paths, char **picked, struct error *err)
{
	auto_free char *array = as_array(paths);
	auto_rows struct rows rows = { 0 };
	struct db *db;
	int found;

	if (own_parser(&db, err) < 0)
		return -1;
	found = db_query(
		db,
		"SELECT json_group_object(value, json_extract($1, '$.' || value)) FROM json_each($2)"
		" WHERE json_type($1) = 'object'",
		VALUES(TEXT(document), TEXT(array)), &rows, err);
	if (found < 0 && !strstr(err->message, "JSON"))
		return -1;
	if (found <= 0 || strcmp(rows_text(&rows, 0), "{}") == 0)
		return error_set(err, ERR_INVALID_JSON, "the payload is not a JSON object");
	*picked = rows_copy(&rows, 0);
	return 0;
}
