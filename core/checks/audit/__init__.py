"""Settle a doubt with few labels: draw cases with known chances, have them graded blind, and weight them."""
