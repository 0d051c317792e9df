-- From here on `runs.status` holds a verdict's level, and the trail holds a seal for each stored set and model.
-- A release that reads format 2 would misread the first and break the second.

-- All that each delivery brought to a plan, by hashes. A taken picture that no look has counted is waiting.
CREATE TABLE received (
    plan VARCHAR NOT NULL,
    delivery VARCHAR NOT NULL,
    picture VARCHAR NOT NULL,
    taken BOOLEAN NOT NULL       -- false if it was excluded
);
