"""The synthetic example study."""
