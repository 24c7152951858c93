/* Browsers that have signed in with a token. The store holds only a digest of what they present. */
#pragma once

#include "store/db.h"

/* Also drops the token's sessions that have expired, and its oldest if it has very many. */
int session_insert(struct db *db, const char *digest, const char *token_id, int64_t expires_ms,
		   struct error *err);

/* Returns 1 and its token's id, which the caller frees; or 0 if it is unknown or has expired. */
int session_find(struct db *db, const char *digest, char **token_id, struct error *err);

int session_delete(struct db *db, const char *digest, struct error *err);
int session_delete_all(struct db *db, struct error *err);
