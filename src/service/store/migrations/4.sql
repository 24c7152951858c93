-- The run was unfinished in a backup, so nobody knows what became of it.
ALTER TABLE runs ADD COLUMN restored INTEGER NOT NULL DEFAULT 0;

-- So that expiry reads only what it deletes.
CREATE INDEX runs_by_age ON runs (finished_ms) WHERE finished_ms > 0;
CREATE INDEX checks_by_age ON checks (created_ms);
CREATE INDEX agents_by_age ON agents (created_ms);
CREATE INDEX approvals_by_age ON approvals (requested_ms);
CREATE INDEX heads_by_age ON heads (received_ms);
CREATE INDEX replies_by_age ON replies (updated_ms);
CREATE INDEX deliveries_by_age ON deliveries (received_ms);
