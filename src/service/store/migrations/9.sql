-- The name, in runners.addresses, of the runner that has its files; NULL for the service's own.
ALTER TABLE workspaces ADD COLUMN runner TEXT;
