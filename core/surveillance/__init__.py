"""Plans, their batches and monitors, findings and the periodic report."""
