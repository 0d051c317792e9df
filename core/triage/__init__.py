"""Judge each image: trust it, send it to a person, or discard it."""
