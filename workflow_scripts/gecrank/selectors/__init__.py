"""Selectors turn scores into text, and are tuned on dev data."""
