"""Bounds that every test and interval shares."""

FEWEST_PATIENTS = 5
MOST_PERMUTATIONS = 20_000
SMALLEST_ALPHA = 0.0005
