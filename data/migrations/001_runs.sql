CREATE TABLE runs (
    id VARCHAR PRIMARY KEY,
    kind VARCHAR NOT NULL,
    created TIMESTAMP NOT NULL,  -- UTC
    title VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    headline VARCHAR NOT NULL,
    sets VARCHAR NOT NULL,       -- JSON: counts and names of the image sets, as they were
    result VARCHAR NOT NULL      -- JSON: all that is needed to draw the run
);

CREATE TABLE reports (
    id VARCHAR PRIMARY KEY,
    subject VARCHAR NOT NULL,    -- what the PDF is about
    created TIMESTAMP NOT NULL,
    title VARCHAR NOT NULL,
    pdf BLOB NOT NULL
);
