"""What changed, once a shift is found."""
