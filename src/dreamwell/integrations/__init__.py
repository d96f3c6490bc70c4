"""Doors for clients that were written against other memory systems."""
