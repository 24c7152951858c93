-- When expiry last found the repository being polled; 0 until it has looked.
ALTER TABLE sightings ADD COLUMN polled_ms BIGINT NOT NULL DEFAULT 0;
