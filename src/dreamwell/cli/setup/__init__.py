"""Adding Dreamwell to a client's settings, and taking it out again."""
