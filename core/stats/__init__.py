"""Statistics on arrays. They know no files and no database."""
