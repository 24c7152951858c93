-- What polling last saw of a repository: how far it has read each list, and each open pull request.
CREATE TABLE sightings (
	repo_id BIGINT NOT NULL,
	name TEXT NOT NULL,
	seen TEXT NOT NULL,
	PRIMARY KEY (repo_id, name)
);
