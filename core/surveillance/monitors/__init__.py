"""Questions that a plan asks of every batch. `contract` says what one must provide."""
