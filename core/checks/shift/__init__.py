"""Have the images shifted, and what changed?"""
