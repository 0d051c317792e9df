"""Blocks and charts, and how they are drawn in a PDF, a browser and a terminal."""
