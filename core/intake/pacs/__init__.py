"""Fetch studies from a PACS over DICOMweb. It only reads."""
