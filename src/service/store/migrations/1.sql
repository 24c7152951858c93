-- Times are milliseconds since 1970, and ids come from the application.

CREATE TABLE tokens (
	id TEXT PRIMARY KEY,
	name TEXT NOT NULL,
	digest TEXT NOT NULL UNIQUE, -- SHA-256; the token itself is never stored
	scopes TEXT NOT NULL, -- separated by spaces, as are the repositories
	repos TEXT NOT NULL,
	created_ms BIGINT NOT NULL
);

CREATE TABLE runs (
	id TEXT PRIMARY KEY,
	owner TEXT NOT NULL, -- a token's id, or 'app'
	state TEXT NOT NULL,
	provider TEXT NOT NULL,
	repo_name TEXT,
	repo TEXT, -- JSON, once it has been looked up
	repo_id BIGINT NOT NULL DEFAULT 0,
	commit_id TEXT,
	workspace TEXT,
	callback_url TEXT,
	minutes BIGINT NOT NULL DEFAULT 0, -- of Actions; 1 until the bill is known
	metadata TEXT,
	lane TEXT, -- whose capacity it counts against; NULL once it is done
	slot INTEGER NOT NULL DEFAULT 0, -- enum slot
	cancelled INTEGER NOT NULL DEFAULT 0,
	begun INTEGER NOT NULL DEFAULT 0,
	provider_state TEXT,
	html_url TEXT,
	summary TEXT,
	idempotency_key TEXT,
	request_digest TEXT,
	created_ms BIGINT NOT NULL,
	finished_ms BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_owner ON runs (owner, id);
CREATE INDEX runs_by_repo ON runs (repo_id, created_ms) WHERE repo_id > 0;
CREATE INDEX runs_by_lane ON runs (lane, slot, id) WHERE lane IS NOT NULL;
CREATE INDEX runs_by_workspace ON runs (workspace, id) WHERE lane IS NOT NULL;
CREATE UNIQUE INDEX runs_by_key ON runs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;

-- A run's large parts, apart from the row that changes at every step.
CREATE TABLE run_texts (
	run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
	name TEXT NOT NULL,
	body BYTEA NOT NULL,
	PRIMARY KEY (run_id, name)
);

-- Each row holds one or more encoded events, up to the number `last`.
CREATE TABLE events (
	run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
	last BIGINT NOT NULL,
	body BYTEA NOT NULL,
	PRIMARY KEY (run_id, last)
);

CREATE TABLE workspaces (
	id TEXT PRIMARY KEY,
	owner TEXT NOT NULL, -- a token's id
	repo_name TEXT,
	repo TEXT,
	commit_id TEXT,
	depth BIGINT NOT NULL,
	lfs INTEGER NOT NULL,
	config TEXT,
	turn TEXT, -- the run that has it
	created_ms BIGINT NOT NULL,
	used_ms BIGINT NOT NULL
);
CREATE INDEX workspaces_by_owner ON workspaces (owner, id);

CREATE TABLE work (
	subject TEXT NOT NULL,
	kind TEXT NOT NULL,
	account TEXT NOT NULL, -- accounts take turns; empty for work that has none
	payload TEXT,
	due_ms BIGINT NOT NULL, -- while leased, when the lease ends
	leased INTEGER NOT NULL DEFAULT 0,
	woken INTEGER NOT NULL DEFAULT 0, -- since it was leased
	generation BIGINT NOT NULL DEFAULT 0,
	failures INTEGER NOT NULL DEFAULT 0, -- in a row
	PRIMARY KEY (subject, kind)
);
CREATE INDEX work_by_due ON work (due_ms);

-- GitHub signs the body alone, so a replay can come under a new GUID.
CREATE TABLE deliveries (
	guid TEXT PRIMARY KEY,
	digest TEXT NOT NULL UNIQUE,
	received_ms BIGINT NOT NULL
);

-- One row: up to when GitHub's list of deliveries has been searched for missed ones.
CREATE TABLE sweeps (
	id INTEGER PRIMARY KEY,
	swept_ms BIGINT NOT NULL
);

CREATE TABLE checks (
	id TEXT PRIMARY KEY, -- also its run's, if it started one
	name TEXT NOT NULL,
	repo_id BIGINT NOT NULL,
	repo TEXT NOT NULL,
	pull BIGINT NOT NULL, -- 0 for a merge group
	head TEXT NOT NULL,
	run_id TEXT,
	digest TEXT, -- of what was run, so that an identical run can be found
	notice TEXT, -- JSON: what to report besides, or instead of, a run
	asked INTEGER NOT NULL DEFAULT 0, -- GitHub may have created it
	github_id BIGINT NOT NULL DEFAULT 0,
	annotated INTEGER NOT NULL DEFAULT 0, -- how many annotations have been sent
	conclusion TEXT, -- once GitHub has it
	created_ms BIGINT NOT NULL
);
CREATE INDEX checks_by_pull ON checks (repo_id, pull);
CREATE INDEX checks_by_head ON checks (repo_id, head);

-- See store/heads.h.
CREATE TABLE heads (
	repo_id BIGINT NOT NULL,
	pull BIGINT NOT NULL,
	commit_id TEXT NOT NULL,
	trusted INTEGER NOT NULL,
	event_ms BIGINT NOT NULL,
	received_ms BIGINT NOT NULL,
	PRIMARY KEY (repo_id, pull, commit_id)
);

-- See store/replies.h.
CREATE TABLE replies (
	repo_id BIGINT NOT NULL,
	comment BIGINT NOT NULL,
	pull BIGINT NOT NULL,
	thread BIGINT NOT NULL,
	digest TEXT,
	text TEXT,
	posted TEXT,
	marker TEXT,
	github_id BIGINT NOT NULL DEFAULT 0,
	updated_ms BIGINT NOT NULL,
	PRIMARY KEY (repo_id, comment)
);

-- See store/approvals.h. No foreign key, as a record outlives its run.
CREATE TABLE approvals (
	run_id TEXT PRIMARY KEY,
	requester TEXT NOT NULL,
	repo TEXT,
	requested_ms BIGINT NOT NULL,
	expires_ms BIGINT NOT NULL,
	decision TEXT,
	decider TEXT,
	decider_id TEXT,
	digest TEXT,
	subject TEXT,
	decided_ms BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX approvals_waiting ON approvals (run_id) WHERE decision IS NULL;

-- See store/agents.h.
CREATE TABLE agents (
	id TEXT PRIMARY KEY,
	workspace TEXT NOT NULL,
	owner TEXT NOT NULL,
	story TEXT NOT NULL,
	cancelled INTEGER NOT NULL DEFAULT 0,
	created_ms BIGINT NOT NULL
);
CREATE INDEX agents_by_workspace ON agents (workspace);

-- One row, which only older releases change.
CREATE TABLE syncs (count BIGINT NOT NULL);
INSERT INTO syncs VALUES (0);
