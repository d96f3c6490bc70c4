"""A stand-in for `prx-memoryd`, the server of PRX-Memory."""
