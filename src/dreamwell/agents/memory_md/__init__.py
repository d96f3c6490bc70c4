"""Syncing both ways with a MEMORY.md and its topic files."""

INDEX = "MEMORY.md"
