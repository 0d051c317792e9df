"""What the workspace keeps: image sets, runs and reports."""
