-- What a list of runs shows, and is filtered by. The last two are NULL until a run is done.
ALTER TABLE runs ADD COLUMN title TEXT;
ALTER TABLE runs ADD COLUMN ending TEXT;
ALTER TABLE runs ADD COLUMN outcome TEXT; -- 'passed' if it exited with 0, else 'failed'

UPDATE runs SET
	ending = CASE
		WHEN summary LIKE '{"ending":"exited"%' THEN 'exited'
		WHEN summary LIKE '{"ending":"signaled"%' THEN 'signaled'
		WHEN summary LIKE '{"ending":"timed_out"%' THEN 'timed_out'
		WHEN summary LIKE '{"ending":"out_of_memory"%' THEN 'out_of_memory'
		WHEN summary LIKE '{"ending":"too_many_processes"%' THEN 'too_many_processes'
		WHEN summary LIKE '{"ending":"cancelled"%' THEN 'cancelled'
		WHEN summary LIKE '{"ending":"not_started"%' THEN 'not_started'
		ELSE 'lost' END,
	outcome = CASE
		WHEN summary LIKE '{"ending":"exited","exit_code":0,%' THEN 'passed'
		ELSE 'failed' END
WHERE state = 'done';

CREATE INDEX runs_by_state ON runs (state, id);
CREATE INDEX runs_by_provider ON runs (provider, id);
CREATE INDEX runs_by_ending ON runs (ending, id) WHERE ending IS NOT NULL;
CREATE INDEX runs_by_outcome ON runs (outcome, id) WHERE outcome IS NOT NULL;
CREATE INDEX runs_by_name ON runs (LOWER(repo_name), id) WHERE repo_name IS NOT NULL;
CREATE INDEX runs_by_time ON runs (created_ms, repo_name, owner, minutes) WHERE repo_name IS NOT NULL;

-- See store/sessions.h.
CREATE TABLE sessions (
	digest TEXT PRIMARY KEY,
	token_id TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE,
	expires_ms BIGINT NOT NULL
);
CREATE INDEX sessions_by_token ON sessions (token_id, expires_ms);

-- See store/secrets.h.
CREATE TABLE secrets (
	name TEXT PRIMARY KEY,
	secret TEXT NOT NULL
);
