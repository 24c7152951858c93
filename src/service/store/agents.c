#include "store/agents.h"

#include "base/clock.h"

int agent_insert(struct db *db, const struct agent *agent, struct error *err)
{
	return db_write(
		db,
		"INSERT INTO agents (id, workspace, owner, story, created_ms) VALUES ($1, $2, $3, $4, $5)",
		VALUES(TEXT(agent->id), TEXT(agent->workspace), TEXT(agent->owner),
		       TEXT(agent->story), NUMBER(now_ms())),
		err);
}

int agent_load(struct db *db, const char *id, struct agent *agent, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found =
		db_query(db, "SELECT workspace, owner, story, cancelled FROM agents WHERE id = $1",
			 VALUES(TEXT(id)), &rows, err);

	if (found > 0)
		*agent = (struct agent){
			.id = xstrdup(id),
			.workspace = rows_copy(&rows, 0),
			.owner = rows_copy(&rows, 1),
			.story = rows_copy(&rows, 2),
			.cancelled = rows_number(&rows, 3),
		};
	return found;
}

int agent_set_story(struct db *db, const char *id, const char *story, struct error *err)
{
	return db_write(db, "UPDATE agents SET story = $2 WHERE id = $1",
			VALUES(TEXT(id), TEXT(story)), err);
}

int agent_mark_cancelled(struct db *db, const char *id, struct error *err)
{
	return db_write(db, "UPDATE agents SET cancelled = 1 WHERE id = $1", VALUES(TEXT(id)), err);
}

int agent_count_working(struct db *db, const char *workspace, int64_t *count, struct error *err)
{
	return db_number(
		db, "SELECT COUNT(*) FROM agents JOIN work ON subject = id WHERE workspace = $1",
		VALUES(TEXT(workspace)), count, err);
}

void agent_release(struct agent *agent)
{
	free(agent->id);
	free(agent->workspace);
	free(agent->owner);
	free(agent->story);
	*agent = (struct agent){ 0 };
}
