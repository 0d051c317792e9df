"""Recorded runs of any kind: finding them, drawing them and exporting them."""
