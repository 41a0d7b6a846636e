"""Scorers rate candidates, their tokens or their edits."""
