-- See store/warm_runners.h.
CREATE TABLE runners (
	id TEXT PRIMARY KEY,
	digest TEXT NOT NULL UNIQUE, -- SHA-256 of its credential
	token_id TEXT NOT NULL UNIQUE, -- the `jti` that it proved itself with
	first_run TEXT NOT NULL UNIQUE, -- which is billed for all of its minutes
	account TEXT NOT NULL,
	repo_id BIGINT NOT NULL,
	repo TEXT NOT NULL,
	github_run BIGINT NOT NULL,
	html_url TEXT,
	kind TEXT, -- what a job must have in common with its first; NULL if it takes no other
	created_ms BIGINT NOT NULL,
	phase INTEGER NOT NULL, -- enum warm_runner_phase
	since_ms BIGINT NOT NULL,
	job TEXT NOT NULL, -- the id of the latest run that it was offered
	commit_id TEXT NOT NULL, -- that run's
	workspace TEXT -- the latest that it has worked on
);
CREATE INDEX runners_by_job ON runners (job);
CREATE INDEX runners_by_repo ON runners (repo_id);
