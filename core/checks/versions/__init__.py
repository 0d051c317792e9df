"""Two versions of a device on the same cases."""
