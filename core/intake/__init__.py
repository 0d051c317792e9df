"""From files to cases."""
