"""Extracting, labelling and applying edits."""
