"""Public corpora, their downloads, and the demo corpus."""
