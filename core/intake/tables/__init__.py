"""Reading the user's table."""
