"""The one write path: checks, masking, typing, deduplication, history and vectors."""
