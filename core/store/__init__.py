"""All that the workspace keeps."""
