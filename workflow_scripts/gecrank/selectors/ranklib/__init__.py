"""Coordinate Ascent by the real RankLib."""
