"""What a shift means: what changed, and who is affected."""
