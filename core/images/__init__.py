"""Files in, an ImageSet out."""
