#include "store/replies.h"

#include "base/clock.h"

int reply_load(struct db *db, int64_t repo_id, int64_t comment, struct reply *reply,
	       struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(
		db,
		"SELECT pull, thread, digest, text, posted, marker, github_id FROM replies WHERE repo_id = $1 AND comment = $2",
		VALUES(NUMBER(repo_id), NUMBER(comment)), &rows, err);

	if (found > 0)
		*reply = (struct reply){
			.repo_id = repo_id,
			.comment = comment,
			.pull = rows_number(&rows, 0),
			.thread = rows_number(&rows, 1),
			.digest = rows_copy(&rows, 2),
			.text = rows_copy(&rows, 3),
			.posted = rows_copy(&rows, 4),
			.marker = rows_copy(&rows, 5),
			.github_id = rows_number(&rows, 6),
		};
	return found;
}

int reply_record_suggestions(struct db *db, const struct reply *reply, struct error *err)
{
	return db_write(
		db,
		"INSERT INTO replies (repo_id, comment, pull, thread, digest, updated_ms) VALUES ($1, $2, $3, $4, $5, $6)"
		" ON CONFLICT (repo_id, comment) DO UPDATE SET digest = $5, updated_ms = $6",
		VALUES(NUMBER(reply->repo_id), NUMBER(reply->comment), NUMBER(reply->pull),
		       NUMBER(reply->thread), TEXT(reply->digest), NUMBER(now_ms())),
		err);
}

int reply_set_text(struct db *db, int64_t repo_id, int64_t comment, const char *text,
		   struct error *err)
{
	return db_write(db, "UPDATE replies SET text = $3 WHERE repo_id = $1 AND comment = $2",
			VALUES(NUMBER(repo_id), NUMBER(comment), TEXT(text)), err);
}

int reply_note_posting(struct db *db, const struct reply *reply, struct error *err)
{
	return db_write(
		db,
		"UPDATE replies SET posted = $3, marker = $4, github_id = $5 WHERE repo_id = $1 AND comment = $2",
		VALUES(NUMBER(reply->repo_id), NUMBER(reply->comment), TEXT(reply->posted),
		       TEXT(reply->marker), NUMBER(reply->github_id)),
		err);
}

int reply_forget(struct db *db, int64_t repo_id, int64_t comment, struct error *err)
{
	return db_write(db, "UPDATE replies SET digest = NULL WHERE repo_id = $1 AND comment = $2",
			VALUES(NUMBER(repo_id), NUMBER(comment)), err);
}

int reply_reset(struct db *db, int64_t repo_id, int64_t pull, struct error *err)
{
	return db_write(db, "UPDATE replies SET digest = NULL WHERE repo_id = $1 AND pull = $2",
			VALUES(NUMBER(repo_id), NUMBER(pull)), err);
}

void reply_release(struct reply *reply)
{
	free(reply->digest);
	free(reply->text);
	free(reply->posted);
	free(reply->marker);
	*reply = (struct reply){ 0 };
}
