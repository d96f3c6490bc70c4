"""Embedding models: every runtime behind `protocol.Embedder`."""
