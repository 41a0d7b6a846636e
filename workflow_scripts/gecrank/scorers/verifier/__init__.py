"""The edit verifier: one encoder pass rates every edit proposed for a sentence."""
