-- So that a claim need not sort a backlog.
CREATE INDEX work_by_account ON work (account, due_ms);
