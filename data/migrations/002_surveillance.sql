-- Null for an exploratory run.
ALTER TABLE runs ADD COLUMN plan VARCHAR;

-- Append-only. Plans, findings and decisions live here alone: the latest value of a subject is its state.
CREATE TABLE trail (
    number BIGINT NOT NULL,
    happened TIMESTAMP NOT NULL,
    who VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    action VARCHAR NOT NULL,
    earlier VARCHAR NOT NULL,    -- JSON
    value VARCHAR NOT NULL,      -- JSON
    hash VARCHAR NOT NULL        -- of this record and the hash before it
);

-- The pictures of each batch, by their hashes, so that none counts twice in a plan.
CREATE TABLE counted (
    plan VARCHAR NOT NULL,
    run VARCHAR NOT NULL,
    picture VARCHAR NOT NULL
);
