"""Finding memories: lanes gather candidates, and one scorer ranks them."""
