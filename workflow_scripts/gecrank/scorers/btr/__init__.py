"""The bidirectional Transformer reranker of Zhang, Kamigaito and Okumura (2023)."""
