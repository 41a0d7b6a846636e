"""spaCy's analysis of English and ERRANT's error types, with their results and less work."""
