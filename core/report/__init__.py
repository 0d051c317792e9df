"""Results as sections and charts, and their renderers."""
