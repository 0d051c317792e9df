"""Questions that are run once and recorded. Each has a folder; `contract` says what it must provide."""
