"""A store on a server, behind the same `Dreamwell` class. Both ends share `calls` and `wire`."""
