"""Readers of the n-best lists that generators write."""
