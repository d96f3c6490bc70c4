"""A project's team memory, kept as files in its repository."""
