-- All of this is for replicas, and stays empty on SQLite.

-- See store/nodes.h.
CREATE TABLE nodes (
	id TEXT PRIMARY KEY,
	seen_ms BIGINT NOT NULL, -- by the server's clock
	draining INTEGER NOT NULL
);
ALTER TABLE work ADD COLUMN node TEXT;
ALTER TABLE work ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX work_by_node ON work (node) WHERE node IS NOT NULL;

-- See store/rates.h.
CREATE TABLE github_writes (
	installation BIGINT NOT NULL,
	made_ms BIGINT NOT NULL
);
CREATE INDEX github_writes_by_time ON github_writes (installation, made_ms);

CREATE TABLE github_blocks (
	installation BIGINT PRIMARY KEY,
	until_ms BIGINT NOT NULL
);
