"""Tell people by email or chat that a plan needs them. Nothing is sent unless the operator has named a place."""
