"""Copies of images that hold no identifying tags."""
