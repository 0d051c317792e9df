-- No table changes. From here on `runs.status` holds a verdict's level, and the trail holds a seal for each
-- stored set and model. A release that reads format 2 would misread the first and break the second.
SELECT 1;
