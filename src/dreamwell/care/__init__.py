"""Looking after a store: its figures, its health, its indexes and its copies."""
