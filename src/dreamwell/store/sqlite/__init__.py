"""The store in one SQLite file. docs/file-format.md describes its tables."""
