"""Two-sample tests on arrays, all through one permutation engine."""
