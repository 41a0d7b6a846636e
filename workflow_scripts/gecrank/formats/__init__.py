"""Readers, writers and Parquet schemas."""
