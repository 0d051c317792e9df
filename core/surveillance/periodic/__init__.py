"""The periodic report. `document` lists its sections."""
