"""A PACS export: what each DICOM object is, which case it belongs to, and what the reports say."""
